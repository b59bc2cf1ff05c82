"""Sorts words into the families that verdicts are explained by."""

from collections.abc import Sequence
from typing import Final

import msgspec
import numpy as np
from numpy.typing import NDArray

from autovane_router.engine.weights import Theme
from autovane_router.engine.words import sentences
from training import data
from training.encoder import Floats, word_vectors

# Near enough for a translation or an inflection, and too far for a word that is merely related.
_LEAST_SIMILARITY: Final = 0.85


def assign(words: Sequence[str], vectors: Floats) -> tuple[list[Theme], NDArray[np.uint8]]:
    """The themes, and each word's number among them, from 1; 0 is none."""
    themes = []
    seeds: dict[str, int] = {}
    for line in data.lines("themes.txt"):
        side, kind, name, examples = line.split(" | ")
        themes.append(msgspec.convert({"name": name, "kind": kind, "hard": side == "hard"}, Theme))
        seeds |= {" ".join(sentences(seed)[0]): len(themes) for seed in examples.split()}
    similarity = np.inner(vectors, word_vectors(list(seeds)))
    numbers = np.array(list(seeds.values()), np.uint8)[similarity.argmax(1)]
    # The encoder puts most fragments of one or two letters near one another.
    fragment = [len(word) < 3 and word < "\u3000" and word not in seeds for word in words]
    numbers[(similarity.max(1) < _LEAST_SIMILARITY) | np.array(fragment)] = 0
    return themes, numbers
