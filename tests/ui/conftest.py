"""A themed application, and a link to a real running service."""

from contextlib import ExitStack

import pytest

from autovane.ui import background, theme
from autovane.ui.link import ServiceLink


@pytest.fixture(scope="session", autouse=True)
def themed(qapp):
    qapp.setQuitOnLastWindowClosed(False)
    theme.install(qapp, "light")


@pytest.fixture
def linked(qtbot, paths):
    """`linked(toml_text)` starts a service with those settings and gives its ServiceLink."""
    from tests.support.service import running

    with ExitStack() as stack:

        def start(toml_text=""):
            link = ServiceLink(stack.enter_context(running(paths, toml_text)))
            stack.callback(link.close)
            stack.callback(qtbot.waitUntil, background.is_idle, timeout=30_000)
            return link

        yield start


@pytest.fixture
def shown(qtbot):
    """`shown(widget)` shows it until the test ends."""

    def show(widget, width=900, height=700):
        qtbot.addWidget(widget)
        widget.resize(width, height)
        with qtbot.waitExposed(widget):
            widget.show()
        return widget

    return show
