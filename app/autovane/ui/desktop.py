"""The window and the tray together: opening, closing and quitting."""

from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication

from autovane.ui.background import run_in_background
from autovane.ui.link import ServiceLink
from autovane.ui.remembered import Remembered
from autovane.ui.tray import Tray
from autovane.ui.vocabulary import count
from autovane.ui.widgets import Dialog, confirm
from autovane.ui.window import MainWindow
from autovane_router.config.paths import Paths

if TYPE_CHECKING:
    from autovane.ui.routing.page import RoutingPage
    from autovane.ui.routing.router import RouterSection

TRAY_PATIENCE_MS = 20_000


class Desktop(QObject):
    finished = Signal()  # the person has chosen to quit

    def __init__(self, link: ServiceLink, remembered: Remembered | None = None) -> None:
        super().__init__()
        self.link = link
        self._remembered = remembered or Remembered(link.service.paths.window)
        self._question: Dialog | None = None
        self._problems: tuple[str, ...] = ()
        self.window = MainWindow(link, self._remembered)
        self.tray = Tray(link, self)
        self.window.close_requested.connect(self._on_close)
        self.window.quit_requested.connect(self.request_quit)
        self.tray.quit_requested.connect(self.request_quit)
        self.tray.open_requested.connect(self.open)
        self.tray.logs_requested.connect(lambda: self._router_panel().open_logs())
        self.tray.install_requested.connect(lambda: self._router_panel().lynkr.install(None))
        link.raise_requested.connect(self.open)
        link.failed.connect(self._on_failure)
        link.budget_warning.connect(self._on_budget_warning)
        link.status_changed.connect(self._tell_of_problems)

    def open(self) -> None:
        self.window.setWindowState(self.window.windowState() & ~Qt.WindowState.WindowMinimized)
        self.window.show()
        self.window.raise_()
        self.window.activateWindow()

    def wait_in_tray(self) -> None:
        """Stay hidden; but if no tray comes, appear minimised, so as to stay within reach."""
        self._tell_of_problems()
        if not self.tray.attach():
            QTimer.singleShot(TRAY_PATIENCE_MS, self, self._appear_if_no_tray)

    def request_quit(self) -> None:
        paths = self.link.service.paths
        run_in_background(
            self, lambda: _connected(paths), self._ask_to_quit, lambda _: self._ask_to_quit([])
        )

    def close(self) -> None:
        self.window.remember()
        self.window.hide()
        self.tray.close()

    def _ask_to_quit(self, clients: list[str]) -> None:
        losses = []
        if running := self.link.service.status().running_replies:
            losses.append(f"{count(running, 'reply', 'replies')} in progress will be cut off.")
        if clients:
            losses.append(
                f"{', '.join(clients)} will get no replies until you start Autovane again, "
                "or disconnect on the Clients page."
            )
        if not losses:
            self.finished.emit()
            return
        self.open()
        if self._question is None:
            text = "\n\n".join(losses)
            self._question = confirm(
                self.window, "Quit Autovane?", text, "Quit", self.finished.emit
            )
            self._question.finished.connect(self._forget_question)

    def _forget_question(self) -> None:
        self._question = None

    def _router_panel(self) -> "RouterSection":
        page = cast("RoutingPage", self.window.show_page("routing"))
        self.open()
        return page.router

    def _appear_if_no_tray(self) -> None:
        if not self.tray.attach() and not self.window.isVisible():
            self.window.showMinimized()

    def _on_close(self, event: QCloseEvent) -> None:
        app = QGuiApplication.instance()
        if isinstance(app, QGuiApplication) and app.isSavingSession():
            return  # refusing to close would hold up the logout
        if not self.tray.attach():
            event.ignore()
            self.window.showMinimized()
        elif not self._remembered.get("told-of-tray"):
            self._remembered.set("told-of-tray", "true")
            self.tray.notify("Autovane is still running", "Open it or quit it from its tray icon.")

    def _on_failure(self, message: str) -> None:
        if not self.window.isVisible():
            self.tray.notify("Autovane could not do that", message)

    def _tell_of_problems(self) -> None:
        """The window has a banner for them; without it, a broken file would go unnoticed."""
        status = self.link.service.status()
        told, self._problems = (*self._problems, status.reason), status.problems
        new = [problem for problem in status.problems if problem not in told]
        if new and not self.window.isVisible():
            self.tray.notify("Autovane needs attention", "\n".join(new))

    def _on_budget_warning(self, text: str) -> None:
        if self.tray.system_icon is None:
            self.window.show_notice(text, "warning")


def _connected(paths: Paths) -> list[str]:
    from autovane.connect.registry import connected

    return connected(paths)
