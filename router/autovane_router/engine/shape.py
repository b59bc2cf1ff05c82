"""Counts how much there is to keep track of in a prompt: numbers, symbols, lines."""

from math import log1p
from string import ascii_uppercase, digits
from typing import Final

_CLASSES: Final = ("+-*/=<>^%", "()[]{}", ",", "\"'", ascii_uppercase, "\n")
_CLASS_OF: Final = bytes(
    next((number for number, marks in enumerate(_CLASSES) if chr(byte) in marks), 255)
    for byte in range(256)
)
_DIGIT_OR_SPACE: Final = bytes(ord("0" if chr(byte) in digits else " ") for byte in range(256))


def shape(text: str) -> list[float]:
    data = f" {text}".encode("utf-8", "replace")
    numbers = data.translate(_DIGIT_OR_SPACE).count(b" 0")
    classes = map(data.translate(_CLASS_OF).count, range(len(_CLASSES)))
    return list(map(log1p, (len(text), numbers, *classes)))
