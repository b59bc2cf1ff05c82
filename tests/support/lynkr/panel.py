"""Drives the real window's Auto routing panel and the tray, as a person does."""

from contextlib import contextmanager

from PySide6.QtCore import Qt

from autovane.ui import background
from autovane.ui.desktop import Desktop
from autovane.ui.link import ServiceLink
from autovane.ui.vocabulary import STATES
from tests.support.lynkr.four_models import Client
from tests.support.service import running


class Panel:
    def __init__(self, qtbot, service, desktop, client):
        self.qtbot, self.service, self.desktop, self.client = qtbot, service, desktop, client
        self.tray = desktop.tray
        self.router = desktop.window.show_page("routing").router
        self.lynkr = self.router.lynkr
        desktop.open()

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=150_000)

    def click(self, button):
        self.until(lambda: button.isVisible() and button.isEnabled())
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def shows(self, state):
        """Waits until the panel and the tray both say so."""
        self.until(
            lambda: (self.tray.state, self.router.state.text()) == (state, STATES[state].label)
        )
        assert self.tray.install_action.isVisible() == (state == "not-installed")

    def install_error(self):
        self.until(lambda: self.lynkr.error.isVisible() and self.lynkr.install_button.isVisible())
        return self.lynkr.error.text()


@contextmanager
def open_panel(qtbot, paths, toml_text, **options):
    """Leaving does what the app does after Quit."""
    with (
        running(paths, toml_text, window=True, **options) as service,
        Client(paths, service.settings.url) as client,
    ):
        link = ServiceLink(service)
        desktop = Desktop(link)
        qtbot.addWidget(desktop.window)
        try:
            yield Panel(qtbot, service, desktop, client)
        finally:
            service.cancel_install()
            desktop.close()
            qtbot.waitUntil(background.is_idle, timeout=30_000)
            link.close()
