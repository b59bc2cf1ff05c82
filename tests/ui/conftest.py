"""A themed application, and a link to a real running service."""

from contextlib import ExitStack

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from autovane.ui import background, theme
from autovane.ui.desktop import Desktop
from autovane.ui.link import ServiceLink
from autovane_router.providers import discovery
from tests.support import home as homes
from tests.support.environment import forget_provider_variables
from tests.support.providers import StandIn
from tests.support.service import running
from tests.support.window import two_models

home = homes.home


@pytest.fixture(scope="session", autouse=True)
def themed(qapp):
    qapp.setQuitOnLastWindowClosed(False)
    theme.install(qapp, "light")


@pytest.fixture(autouse=True)
def bare_computer(home, monkeypatch):
    """No key, server, client or login item of the developer's is within reach."""
    monkeypatch.setattr(discovery, "usual_addresses", dict)
    forget_provider_variables(monkeypatch)


@pytest.fixture
def until(qtbot):
    """`until(condition)` runs the event loop until it holds, and gives its result."""

    def wait(condition):
        qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)
        return condition()

    return wait


@pytest.fixture
def provider():
    with StandIn("openai-compatible", key=None) as stand_in:
        yield stand_in


@pytest.fixture
def linked(qtbot, paths):
    """`linked(toml_text)` starts a service with those settings and gives its ServiceLink."""
    with ExitStack() as stack:

        def start(toml_text="", **options):
            link = ServiceLink(stack.enter_context(running(paths, toml_text, **options)))
            stack.callback(link.close)
            stack.callback(qtbot.waitUntil, background.is_idle, timeout=30_000)
            return link

        yield start


@pytest.fixture
def shown(qtbot):
    """`shown(widget)` shows it until the test ends."""

    kept = []  # qtbot holds widgets only weakly

    def show(widget, width=900, height=700):
        kept.append(widget)
        qtbot.addWidget(widget)
        widget.resize(width, height)
        with qtbot.waitExposed(widget):
            widget.show()
        return widget

    return show


@pytest.fixture
def launch(linked, qtbot):
    """`launch(toml_text)` opens the window over a service, and gives the Desktop with `.link`."""
    desktops = []

    def start(toml_text="", **options):
        desktop = Desktop(linked(toml_text, window=True, **options))
        desktops.append(desktop)
        with qtbot.waitActive(desktop.window, timeout=30_000):
            desktop.open()
        return desktop

    yield start
    for desktop in desktops:
        desktop.close()
        desktop.window.deleteLater()
        desktop.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def desktop(provider, launch):
    return launch(two_models(provider))


@pytest.fixture
def service(desktop):
    return desktop.link.service
