"""The words that a model may know, with what the encoder says of each."""

from collections import Counter
from collections.abc import Iterable
from typing import Final

import numpy as np
import torch

from autovane_router.engine.words import sentences
from training import themes
from training.encoder import common_words, word_vectors

DIMENSIONS: Final = 256


def count_words(texts: Iterable[str]) -> Counter[str]:
    """How many texts hold each word."""
    return Counter(
        word for text in texts for word in {word for words in sentences(text) for word in words}
    )


class Lexicon:
    def __init__(self, texts: Iterable[str]) -> None:
        self.common = common_words()
        own = count_words(texts)
        words = sorted(self.common | set(own))
        self.index = {word: number for number, word in enumerate(words)}
        vectors = word_vectors(words)
        self.themes, self.theme_of = themes.assign(words, vectors)
        # The axes are those along which developers' words differ, not all the world's.
        sample = vectors[[self.index[word] for word in sorted(own)]]
        centre = sample.mean(0)
        axes = np.linalg.eigh(np.cov(sample.T))[1][:, -DIMENSIONS:].astype(np.float32)
        spread = ((sample - centre) @ axes).std()
        self.vectors = torch.from_numpy((vectors - centre) @ axes / spread)
