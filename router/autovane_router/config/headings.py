"""Keeping a comment above the table that it introduces.

tomlkit counts such a comment as the end of the table before, so a key added there would part it
from its table, and removing that table would delete it.
"""

import re

# Each header line, and the end of the file as "", with the comments and blank lines above it.
Headings = dict[str, list[str]]

_HEADER = re.compile(r"\s*\[[^\[\],]+\]\s*(#.*)?")


def lift_headings(text: str) -> tuple[str, Headings]:
    kept: list[str] = []
    above: list[str] = []
    headings: Headings = {}
    for line in text.removesuffix("\n").split("\n"):
        if not line.strip() or line.lstrip().startswith("#"):
            above.append(line)
            continue
        if _HEADER.fullmatch(line):
            headings[line.strip()] = above
        else:
            kept += above
        kept.append(line)
        above = []
    return "".join(f"{line}\n" for line in kept), headings | {"": above}


def restore_headings(text: str, headings: Headings) -> str:
    """The comments above a table that is gone move down to the next one."""
    lines = text.rstrip("\n").split("\n")
    present = {line.strip() for line in lines} | {""}
    above: Headings = {}
    orphans: list[str] = []
    for header, heading in headings.items():
        if header in present:
            above[header], orphans = orphans + heading, []
        elif any(map(str.strip, heading)):
            orphans += heading
    restored: list[str] = []
    for line in lines:
        if _HEADER.fullmatch(line):
            while restored and not restored[-1].strip():
                restored.pop()
            restored += above.get(line.strip(), [""])
        restored.append(line)
    return "".join(f"{line}\n" for line in restored + above[""])
