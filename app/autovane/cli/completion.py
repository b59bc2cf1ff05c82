"""Shell completion, generated from the parser so that the two cannot drift apart."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from autovane.cli.parser import build_parser
from autovane_router.config.paths import Paths

# The commands typed so far, an option that awaits its value or "", and what may come next.
# No words means a file's name.
_Rule = tuple[str, str, list[str]]

# The three scripts do the same: walk the typed words to find the command, then look up a rule.
_BASH = """\
_autovane() {{
    local command=autovane word offer
    for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
        case "$command $word" in {commands}) command="$command $word" ;; esac
    done
    case "$command:${{COMP_WORDS[COMP_CWORD-1]}}" in
{rules}
    esac
    COMPREPLY=($(compgen -W "$offer" -- "${{COMP_WORDS[COMP_CWORD]}}"))
}}
complete -o default -F _autovane autovane"""
_ZSH = """\
#compdef autovane
_autovane() {{
    local command=autovane word offer
    for word in "${{(@)words[2,CURRENT-1]}}"; do
        case "$command $word" in {commands}) command="$command $word" ;; esac
    done
    case "$command:${{words[CURRENT-1]}}" in
{rules}
    esac
    if [[ -n $offer ]]; then compadd -- ${{=offer}}; else _files; fi
}}
if [[ $funcstack[1] == _autovane ]]; then _autovane; else compdef _autovane autovane; fi"""
_FISH = """\
function __autovane_offer
    set -l typed (commandline -opc)
    set -l command autovane
    for word in $typed
        contains -- "$command $word" {commands}; and set command "$command $word"
    end
    switch "$command:$typed[-1]"
{rules}
    end
end
complete -c autovane -f -a '(__autovane_offer)'"""


def completion(args: Namespace, paths: Paths) -> int:
    rules = list(_rules(build_parser()))
    commands = [shlex.quote(command) for command, option, _ in rules if not option]
    if args.shell == "fish":
        script = _FISH.format(commands=" ".join(commands), rules="\n".join(map(_fish_case, rules)))
    else:
        template = _BASH if args.shell == "bash" else _ZSH
        script = template.format(commands="|".join(commands), rules="\n".join(map(_case, rules)))
    print(script)
    return 0


def _rules(parser: ArgumentParser) -> Iterator[_Rule]:
    words: list[str] = []
    for action in parser._actions:  # argparse has no public way to walk a parser
        choices = list(action.choices or ())
        words += action.option_strings or choices
        if isinstance(action.choices, dict):
            for inner in action.choices.values():
                yield from _rules(inner)
        elif action.nargs != 0:
            yield from ((parser.prog, option, choices) for option in action.option_strings)
    yield parser.prog, "", words


def _case(rule: _Rule) -> str:
    command, option, words = rule
    return f"        '{command}:'{option or '*'}) offer={shlex.quote(' '.join(words))} ;;"


def _fish_case(rule: _Rule) -> str:
    command, option, words = rule
    files = "__fish_complete_path (commandline -ct)"
    offer = rf"printf '%s\n' {shlex.join(words)}" if words else files
    return f"        case '{command}:{option or '*'}'\n            {offer}"
