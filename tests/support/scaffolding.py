"""Requests in the shape of each agent's. Only the marks that give a shape away are theirs."""

import json
from dataclasses import dataclass, field

from autovane_router.protocols.formats import CLIENT_FORMATS
from autovane_router.routing.reading import read_turn

RULES = "Prove every step, weigh the architecture, and look for race conditions. " * 120
SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}}


def says(role, *texts, kind="text"):
    return {"role": role, "content": [{"type": kind, "text": text} for text in texts]}


@dataclass
class Sent:
    path: str
    body: dict
    headers: dict = field(default_factory=dict)

    @property
    def messages(self):
        return self.body["input" if "input" in self.body else "messages"]

    def parsed(self):
        return CLIENT_FORMATS[self.path].parse(json.dumps({"model": "auto"} | self.body).encode())

    def read(self):
        return read_turn(self.parsed(), self.headers)

    def but(self, headers=None, **fields):
        return Sent(self.path, self.body | fields, self.headers | (headers or {}))

    def anonymous(self):
        return Sent(self.path, self.body)

    def then(self, role, *texts):
        kind = "text"
        if self.path == "/v1/responses":
            kind = "output_text" if role == "assistant" else "input_text"
        self.messages.append(says(role, *texts, kind=kind))
        return self

    def ran(self, output, failed=False):
        """One more tool call, and its result."""
        call = f"call_{len(self.messages)}"
        function = {"name": "run", "arguments": "{}"}
        if self.path == "/v1/messages":
            use = {"type": "tool_use", "id": call, "name": "run", "input": {}}
            result = {"type": "tool_result", "tool_use_id": call, "content": output}
            pair = [
                {"role": "assistant", "content": [use]},
                {"role": "user", "content": [result | ({"is_error": True} if failed else {})]},
            ]
        elif self.path == "/v1/responses":
            pair = [
                {"type": "function_call", "call_id": call, **function},
                {"type": "function_call_output", "call_id": call, "output": output},
            ]
        else:
            calls = [{"id": call, "type": "function", "function": function}]
            pair = [
                {"role": "assistant", "content": "", "tool_calls": calls},
                {"role": "tool", "tool_call_id": call, "content": output},
            ]
        self.messages.extend(pair)
        return self


def bare(prompt):
    return Sent("/v1/chat/completions", {"messages": [{"role": "user", "content": prompt}]})


def claude_code(prompt):
    reminder = f"<system-reminder>\n{RULES}\n</system-reminder>\n"
    body = {
        "max_tokens": 32000,
        "stream": True,
        "system": [{"type": "text", "text": f"You are Claude Code. {RULES}"}],
        "tools": [{"name": "run", "input_schema": SCHEMA}],
        "messages": [says("user", reminder, reminder, prompt), says("system", RULES)],
    }
    headers = {"User-Agent": "claude-cli/2.1.0 (external, cli)", "X-Claude-Code-Session-Id": "s1"}
    return Sent("/v1/messages", body, headers)


def codex(prompt):
    body = {"tools": [{"type": "function", "name": "run", "parameters": SCHEMA}], "input": []}
    headers = {"User-Agent": "codex_exec/0.1.0", "session-id": "s1", "thread-id": "s1"}
    return (
        Sent("/v1/responses", body, headers)
        .then("developer", f"You are Codex. {RULES}")
        .then(
            "user",
            f"# AGENTS.md instructions for /src\n\n<INSTRUCTIONS>\n{RULES}\n</INSTRUCTIONS>",
            "<environment_context>\n  <cwd>/src</cwd>\n</environment_context>",
        )
        .then("user", prompt)
    )


def opencode(prompt):
    tools = [{"type": "function", "function": {"name": "run", "parameters": SCHEMA}}]
    headers = {"User-Agent": "opencode/1.0.0", "x-session-id": "s1"}
    return (
        Sent("/v1/chat/completions", {"tools": tools, "messages": []}, headers)
        .then("system", f"You are opencode. {RULES}")
        .then("user", prompt, f"<system-reminder>\nOnly plan. {RULES}</system-reminder>")
    )


def aider(prompt, earlier=(), reminder=f"# *SEARCH/REPLACE block* Rules:\n\n{RULES}"):
    sent = Sent("/v1/chat/completions", {"messages": []}, {"x-client": "aider"})
    sent.then("system", f"Act as an expert software developer. {RULES}")
    for text in (
        "Rewrite this example as a loop.",
        "I switched to a new code base. Please don't consider the above files again.",
        f"Here are summaries of some files present in my git repository.\n{RULES}",
        *earlier,
        f"I have *added these files to the chat* for you.\n{RULES}",
    ):
        sent.then("user", text).then("assistant", "Ok.")
    return sent.then("user", f"{prompt}\n\n{reminder}")


AGENTS = {"claude-code": claude_code, "codex": codex, "opencode": opencode, "aider": aider}
