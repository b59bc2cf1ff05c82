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
# Asks about a text as text, whatever it is about.
_CLERICAL: Final = (
    (0, "Fix the typos in this:"), (0, "Count the words in the following."),
    (0, "Make this upper case:"), (0, "What language is this in?"), (0, "Put quotes around this:"),
    (0, "How many lines is this?"), (0, "Check the spelling of this ticket."),
    (0, "Remove the extra spaces from this text."), (0, "Give this a short title."),
    (0, "Just repeat this back to me:"), (0, "What is the first word of this?"),
    (1, "Translate this into German:"), (1, "Summarise this message in one sentence."),
    (1, "Reword this more politely."), (1, "Turn this into bullet points:"),
    (1, "Proofread this for grammar."), (1, "Format this as markdown."),
)  # fmt: skip
_PASTED_LINES: Final = 3
_STORY_CHARS: Final = 150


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
            paste = "\n".join(rng.sample(pastes, rng.randint(1, 4)))
            paste = rng.choice(("{}", "```\n{}\n```")).format(paste)
            ask_first = example.act == "complaint" or rng.random() < 0.5
            parts = (example.text, paste) if ask_first else (paste, example.text)
            yield replace(example, text=clip("\n".join(parts)), weight=example.weight / 2)


def buried(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Asks behind the story that led up to some other, easy ask; and hard texts merely edited."""
    tasks = [one for one in examples if one.act == "task" and one.text.isascii()]
    prose = [one for one in tasks if "\n" not in one.text and len(one.text) > _STORY_CHARS]
    stories = [one.text.partition(". ")[0] for one in prose if one.rank == 0 and ". " in one.text]
    for example in tasks:
        if len(example.text) < _STORY_CHARS and not example.exercise and rng.random() < 0.3:
            text = ". ".join([*rng.sample(stories, rng.randint(1, 2)), example.text])
            yield replace(example, text=text, weight=example.weight / 2)
    for example in rng.sample(prose, len(prose) // 4):
        rank, ask = rng.choice(_CLERICAL)
        yield Example(f"{ask}\n{example.text}", rank, example.topic, weight=0.5)
