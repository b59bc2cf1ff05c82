"""Hides the developer's own keys, addresses and proxies from a test."""

import os

from autovane_router.providers.registry import PRESETS


def forget_provider_variables(monkeypatch):
    names = {name for name in os.environ if name.lower().endswith("_proxy")}
    for preset in PRESETS.values():
        names |= {*preset.key_variables, preset.address_variable}
    for name in names - {None}:
        monkeypatch.delenv(name, raising=False)
