"""Fits what a strong model adds over a weak one, from the measured outcomes."""

from collections import Counter
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from scipy.sparse.linalg import lsqr

from autovane_router.engine.shape import shape
from autovane_router.engine.words import pairs, sentences
from training.data import Outcome

_SHAPE_PENALTY: Final = 2000
_PAIR_PENALTY: Final = 18
_LEAST_TEXTS: Final = 2
_FAILURE_SHARE: Final = 0.5  # a weak model's failure is less noisy than a difference of two scores
_SMALL_SOURCE: Final = 300


class Gain(NamedTuple):
    pairs: dict[str, float]
    shape: list[float]
    bias: float


def fit(outcomes: Sequence[Outcome]) -> Gain:
    """Only differences within a source are learned: recognising a source orders nothing."""
    target = np.array([row.gain + _FAILURE_SHARE * (1 - row.weak) for row in outcomes])
    counts = np.array([shape(row.prompt) for row in outcomes])
    spread = counts.std(0)
    centred = counts / spread
    members = np.array([row.source for row in outcomes])
    sources = members[:, None] == np.unique(members)
    root_weight = np.ones(len(outcomes))
    for rows in sources.T:
        target[rows] = (target[rows] - target[rows].mean()) / (target[rows].std() or 1)
        centred[rows] -= centred[rows].mean(0)
        root_weight[rows] = np.sqrt(2 * _SMALL_SOURCE / max(rows.sum(), _SMALL_SOURCE))

    # More to keep track of is never easier. Without that constraint the fit does not carry over.
    penalty = np.eye(len(spread)) * np.sqrt(_SHAPE_PENALTY)
    by_shape = nnls(
        np.vstack([centred * root_weight[:, None], penalty]),
        np.concatenate([target * root_weight, np.zeros(len(spread))]),
    )[0]
    names, matrix = _pair_matrix(outcomes)
    design = sparse.diags(root_weight) @ sparse.hstack([matrix, sources * 10.0])
    rest = (target - centred @ by_shape) * root_weight
    by_pair = lsqr(design, rest, damp=np.sqrt(_PAIR_PENALTY))[0][: len(names)]

    fitted = counts @ (by_shape / spread) + matrix @ by_pair
    scale = 1 / fitted.std()
    return Gain(
        dict(zip(names, (by_pair * scale).tolist(), strict=True)),
        (by_shape / spread * scale).tolist(),
        float(-fitted.mean() * scale),
    )


def _pair_matrix(outcomes: Sequence[Outcome]) -> tuple[list[str], sparse.csr_array]:
    texts = [sentences(row.prompt) for row in outcomes]
    held = [{pair for words in text for pair in pairs(words)} for text in texts]
    seen = Counter(pair for one in held for pair in one)
    names = sorted(pair for pair, count in seen.items() if count >= _LEAST_TEXTS)
    index = {pair: number for number, pair in enumerate(names)}
    cells = [
        (sum(map(len, text)) ** -0.5, row, index[pair])
        for row, text in enumerate(texts)
        for pair in sorted(held[row] & index.keys())
    ]
    values, *places = zip(*cells, strict=True)
    return names, sparse.csr_array((values, places), shape=(len(texts), len(names)))
