import os
import shutil
import subprocess

import pytest

# Each asks the shell what it would offer after the typed words.
DRIVERS = {
    "bash": 'source "$SCRIPT"; COMP_WORDS=($TYPED ""); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); '
    '_autovane; echo "${COMPREPLY[@]}"',
    "zsh": 'compdef() {}; compadd() { shift; print -- "$@" }; source $SCRIPT; '
    'words=(${=TYPED} ""); CURRENT=$#words; _autovane',
    "fish": 'source $SCRIPT; complete -C "$TYPED "',
}


@pytest.mark.parametrize("shell", DRIVERS)
def test_a_real_shell_offers_commands_and_choices(cli, tmp_path, shell):
    if not shutil.which(shell) or os.name == "nt":
        pytest.skip(f"needs {shell}")
    script = tmp_path / "completion"
    script.write_text(cli("completion", shell).out)

    def offered(typed):
        variables = {"SCRIPT": str(script), "TYPED": typed, "HOME": str(tmp_path)}
        environment = variables | {"PATH": os.environ["PATH"]}
        return set(
            subprocess.check_output([shell, "-c", DRIVERS[shell]], env=environment).decode().split()
        )

    assert {"serve", "provider", "connect"} <= offered("autovane")
    assert {"ollama", "llama.cpp"} <= offered("autovane provider add --name x")
    assert offered("autovane route --policy") == {"tiers", "balanced", "fast", "quality", "private"}
    assert "restart" not in offered("autovane router logs")
