"""aider: .aider.conf.yml, and the two files that describe a model to it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Final

from autovane.connect.client import Client, Endpoint, Reader, Setting, settings_in
from autovane.connect.formats.tree import ABSENT, get

_CONF: Final = ".aider.conf.yml"
_MODELS: Final = ".aider.model.settings.yml"


def _names_own_models(folder: Path, read: Reader) -> bool:
    return get(read(folder / _CONF, "yaml"), ["model-settings-file"]) is not ABSENT


def _settings(folder: Path, endpoint: Endpoint, read: Reader) -> Iterator[Setting]:
    main, small, edit = (
        f"openai/{endpoint.route(name)}" for name in ("auto", "auto-small", "auto-edit")
    )
    # Otherwise every start asks for OPENAI_API_KEY, which these models do not use.
    conf: dict[str, object] = {"model": main, "show-model-warnings": False}
    for name, model in (("weak-model", small), ("editor-model", edit)):
        if get(read(folder / _CONF, "yaml"), [name]) is not ABSENT:
            conf[name] = model
    # aider needs the token itself, and dotfiles get shared. It reads one more file of models
    # beside the usual one, so the token stays in our folder unless that place is taken.
    if _names_own_models(folder, read):
        models = folder / _MODELS
    else:
        models = endpoint.paths.config / "aider-models.yml"
        conf["model-settings-file"] = str(models)

    # Without an entry, `--model openai/auto:private` would send the prompt to OpenAI itself.
    for name in dict.fromkeys((main, small, edit, "openai/auto:private")):
        entry = {
            "name": name,
            "edit_format": "diff",
            "editor_edit_format": "editor-diff",
            "use_repo_map": True,
            "use_temperature": False,
            "extra_params": {
                "api_base": f"{endpoint.url}/v1",
                "api_key": endpoint.token,
                "extra_headers": {"x-client": "aider"},
            },
        }
        if name == main:  # on the helpers too, aider would follow the names round for ever
            entry |= {"weak_model_name": small, "editor_model_name": edit}
        limits = {
            "max_input_tokens": endpoint.window - endpoint.max_output,
            "max_output_tokens": endpoint.max_output,
            "litellm_provider": "openai",
            "mode": "chat",
            "supports_vision": True,
        }
        yield Setting(models, "yaml", (), entry, in_list=True)
        yield Setting(folder / ".aider.model.metadata.json", "jsonc", (name,), limits)
    yield from settings_in(folder / _CONF, "yaml", conf)


def _notes(folder: Path, endpoint: Endpoint, read: Reader) -> Iterator[str]:
    if _names_own_models(folder, read):
        yield f"Autovane's token goes into {folder / _MODELS}. Do not share that file."


CLIENT = Client(
    name="aider",
    label="aider",
    program="aider",
    folder=Path.home,
    traces=(".aider", _CONF),
    settings=_settings,
    notes=_notes,
)
