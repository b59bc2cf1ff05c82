"""Varies the corpus in ways that must not change a tier, so that length and tone teach nothing."""

import random
from collections.abc import Iterator, Sequence
from typing import Final

from msgspec.structs import replace

from autovane_router.verdict import clip
from training import data
from training.data import Example

_BUILD: Final = (
    "implement {}", "write a {}", "build a {}", "create a {} for us", "design a {}", "I need a {}",
    "can you make a {}?", "add a {}", "{} in Python", "help me write a {} in Rust", "code up a {}",
    "how would I build a {}?", "implement a {} in Go, with tests", "give me a {} in TypeScript",
)  # fmt: skip
_TOUCH: Final = (
    "fix the {}", "change the {}", "remove the {}", "add a {}", "update the {} in this file",
    "what is the {} here?", "delete that {}", "can you correct the {}?", "show me the {}",
)  # fmt: skip
_PROVE: Final = (
    "prove {}", "establish {} for this", "derive {}", "give a rigorous argument for {}",
    "show {} or give a counterexample", "work out {} for our construction", "analyse {} formally",
)  # fmt: skip
_MENTION: Final = (
    "fix the {small} in the {big}", "in the {big} docs, change the {small}",
    "remove the {small} from the {big} module", "We just finished the {big}. Update the {small}.",
    "how do you spell {big}?", "rename the {big} file to old", "make the heading '{big}' bold",
    "add a {small} to the page about {big}", "what does the acronym mean in {big}?",
)  # fmt: skip
_PASTED_LINES: Final = 3


def from_glossary(rng: random.Random) -> Iterator[Example]:
    """Teaches what a term means for difficulty, which no encoder knows of rare ones."""
    terms = data.glossary()
    for rank, frames in enumerate((_TOUCH, _BUILD, _BUILD, _PROVE)):
        for term in terms[rank]:
            for frame in rng.sample(frames, 3):
                yield Example(frame.format(term), rank, "glossary", weight=0.5)
    for term in terms[2] + terms[3]:
        text = rng.choice(_MENTION).format(small=rng.choice(terms[0]), big=term)
        yield Example(text, 0, "glossary", weight=0.5)


def varied(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Each prompt again beside an aside, and some beside code or a log from another prompt."""
    asides = data.asides()
    pastes = [
        "\n".join(lines[1:-1])
        for example in examples
        if len(lines := example.text.split("\n")) >= _PASTED_LINES + 2
    ]
    for example in examples:
        for _ in range(1 if example.act == "task" else 2):
            aside, stop = rng.choice(asides), rng.choice((", ", ". ", ": ", "! ", "\n"))
            parts = (aside, example.text) if rng.random() < 0.7 else (example.text, aside)
            yield replace(example, text=stop.join(parts), weight=example.weight / 2)
        if example.act == "complaint" or (example.act == "task" and rng.random() < 0.35):
            paste = "\n".join(rng.sample(pastes, rng.randint(1, 3)))
            paste = rng.choice(("{}", "```\n{}\n```")).format(paste)
            ask_first = example.act == "complaint" or rng.random() < 0.5
            parts = (example.text, paste) if ask_first else (paste, example.text)
            yield replace(example, text=clip("\n".join(parts)), weight=example.weight / 2)
