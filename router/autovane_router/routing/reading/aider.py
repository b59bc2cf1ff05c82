"""How aider's requests look. It has no tools and no ids, and stages whole turns instead."""

import re

from autovane_router.routing.reading.agent import Agent

_LANGUAGE = re.compile(r"\n\nReply in \w+\.\n\Z")


def _without_language(text: str) -> str:
    """In ask mode its whole reminder is "Reply in English." or the like."""
    found = _LANGUAGE.search(text, max(0, len(text) - 60))
    return text[: found.start()] if found else text


AGENT = Agent(
    name="aider",
    user_agents=("aider", "Aider"),
    system_prompts={
        "Act as an expert software developer": "main",
        "Act as an expert code analyst": "main",
        "Act as an expert architect engineer": "main",
        "You are an expert software engineer that generates concise, one-line Git": "auxiliary",
        "*Briefly* summarize this partial conversation": "compaction",
    },
    unwrap=_without_language,
    summaries=("I spoke to you previously about a number of things.",),
    notices=(
        "I committed the changes with git hash",
        "I updated the files.",
        "I edited the files myself.",
        "I did `git reset --hard HEAD~1` to discard the last edits.",
        "I didn't see any properly formatted edits",
        "I ran this command:",
        "I added these files to the chat:",
    ),
    staged=(
        "Here are summaries of some files present in my git repo",
        "I am working with you on code in a git repository.",
        "Here are some READ ONLY files",
        "I have *added these files to the chat*",
        "I am not sharing any files",
        "I am not sharing the full contents of any files",
        "Don't try and edit any existing code without asking me",
    ),
    complaints=(
        "# Fix any errors below, if possible.",
        *(f"# {count} SEARCH/REPLACE block" for count in range(1, 10)),
        "UnifiedDiffNoMatch:",
        "UnifiedDiffNotUnique:",
    ),
    examples_end=("I switched to a new code base. Please don't consider the above files",),
    reminders=(
        "\n\n# *SEARCH/REPLACE block* Rules:",
        "\n\nTo suggest changes to a file you MUST return the entire content",
        "\n\n# File editing rules:",
        "\n\n# V4A Diff Format Rules:",
    ),
)
