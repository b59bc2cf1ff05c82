"""Reads the labelled prompts and the measured outcomes."""

import re
import zlib
from pathlib import Path
from typing import Final

import msgspec
from msgspec.structs import replace

from autovane_router.engine.model import Act
from autovane_router.verdict import TIERS, clip

FOLDER: Final = Path(__file__).parent
FOLDS: Final = 5


class Example(msgspec.Struct, frozen=True):
    text: str
    rank: int
    topic: str
    act: Act = "task"
    exercise: bool = False  # a set problem, like those with measured outcomes
    weight: float = 1.0
    tier_weight: float = 1.0  # less where the tier is only a guess


class Outcome(msgspec.Struct, frozen=True):
    """How well a weak and a strong model did on one prompt, each from 0 to 1."""

    source: str
    prompt: str
    weak: float
    strong: float
    length: int = 0  # before the prompt is clipped

    @property
    def gain(self) -> float:
        return self.strong - self.weak


def lines(name: str | Path) -> list[str]:
    text = (FOLDER / name).read_text(encoding="utf-8-sig")
    return [line.strip().replace("⏎", "\n") for line in text.split("\n") if line.strip()]


def labelled(path: Path) -> list[Example]:
    examples = []
    for line in lines(path):
        rank, text = line[0], line[1:].strip()
        if rank not in ("0", "1", "2", "3") or not line[1:2].isspace():
            raise ValueError(f"{path}: start {line[:40]!r} with a tier from 0 to 3 and a space")
        # A language's file spans many topics, and the language itself is meant to be learned.
        topic = text if re.fullmatch("lang-..", path.stem) else path.stem
        examples.append(Example(clip(text), int(rank), topic, exercise=topic == "set-problems"))
    return examples


def corpus() -> list[Example]:
    return [one for path in sorted(FOLDER.glob("corpus/*.txt")) for one in labelled(path)]


def replies() -> list[Example]:
    """Turns that lean on an earlier one. Each is its own topic, so the folds share them out."""
    acts: dict[Act, str] = {"follow-up": "follow-ups", "complaint": "complaints"}
    return [
        Example(text, 1, text, act, weight=1.5, tier_weight=0.1)
        for act, name in acts.items()
        for text in lines(f"conversation/{name}.txt")
    ]


def asides() -> list[str]:
    return lines("conversation/asides.txt")


def glossary() -> list[list[str]]:
    """For each tier, things that take that tier to change, to build or to prove."""
    return [lines(f"glossary/{tier.lower()}.txt") for tier in TIERS]


def outcomes(path: Path) -> list[Outcome]:
    try:
        rows = msgspec.json.Decoder(Outcome).decode_lines(path.read_text(encoding="utf-8-sig"))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"{path} does not hold UTF-8 JSON lines of outcomes: {error}") from None
    return [replace(row, prompt=clip(row.prompt), length=len(row.prompt)) for row in rows]


def fold_of(name: str) -> int:
    return zlib.crc32(name.encode()) % FOLDS
