"""The list of turns, read from the ledger a page at a time as it scrolls."""

from datetime import date, datetime
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from autovane.ui import theme
from autovane.ui.activity.chart import LEFT, RIGHT
from autovane.ui.activity.words import client_label, day_label, marks, short
from autovane.ui.link import ServiceLink
from autovane.ui.widgets import Button
from autovane_router.ledger.history import Filter, Listed
from autovane_router.ledger.wording import cost_text, duration

PAGE = 100
Index = QModelIndex | QPersistentModelIndex

# Each column's heading, a text as wide as its widest, and its alignment.
_COLUMNS = (
    ("Time", "May 28 20:00", LEFT),
    ("Client", "Claude Code", LEFT),
    ("Model", "a model's name", LEFT),
    ("Route", "Reasoning", LEFT),
    ("", "↷ Fell back", LEFT),
    ("Tokens", "Tokens", RIGHT),
    ("Took", "888 ms", RIGHT),
    ("Cost", "$0.0000+", RIGHT),
)
_TIME, _CLIENT, _MODEL, _ROUTE, _MARK, _TOKENS, _TOOK, _COST = range(len(_COLUMNS))
_BY_IMPORTANCE = (_MODEL, _TIME, _COST, _ROUTE, _MARK, _CLIENT, _TOKENS, _TOOK)
_TEXT = int(Qt.ItemDataRole.DisplayRole)
_COLOUR = int(Qt.ItemDataRole.ForegroundRole)
_ALIGNMENT = int(Qt.ItemDataRole.TextAlignmentRole)
_ROOT = QModelIndex()


class TurnsModel(QAbstractTableModel):
    def __init__(self, link: ServiceLink) -> None:
        super().__init__()
        self.rows: list[Listed] = []
        self._link = link
        self._texts: dict[int, tuple[str, ...]] = {}  # by row, as rows come into view

    def set_rows(self, rows: list[Listed]) -> None:
        self.beginResetModel()
        self.rows, self._texts = rows, {}
        self.endResetModel()

    def extend(self, rows: list[Listed]) -> None:
        self.beginInsertRows(_ROOT, len(self.rows), len(self.rows) + len(rows) - 1)
        self.rows += rows
        self.endInsertRows()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _ALIGNMENT) or orientation != Qt.Orientation.Horizontal:
            return None
        heading, _, alignment = _COLUMNS[section]
        return heading if role == _TEXT else alignment

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role == _TEXT:
            row = index.row()
            if row not in self._texts:
                self._texts[row] = self._word(self.rows[row])
            return self._texts[row][index.column()]
        if role == _COLOUR:
            return _colour(self.rows[index.row()], index.column())
        return _COLUMNS[index.column()][2] if role == _ALIGNMENT else None

    def _word(self, listed: Listed) -> tuple[str, ...]:
        turn = listed.turn
        ended = datetime.fromtimestamp(turn.ended)
        today = ended.date() == date.today()
        return (
            f"{ended:%H:%M:%S}" if today else f"{day_label(ended)} {ended:%H:%M}",
            client_label(turn.client),
            self._link.service.settings.label(turn.model) if turn.model else "No model",
            (turn.decision.tier or turn.decision.method).title(),
            next((text for text, _ in marks(turn)), ""),
            short(turn.usage.total) if turn.usage else "–",
            duration(turn.total_ms),
            cost_text(turn),
        )


def _colour(listed: Listed, column: int) -> QColor:
    colours, turn = theme.colours(), listed.turn
    if column == _ROUTE and turn.decision.tier:
        return colours.tier(turn.decision.tier)
    if column == _MARK and (found := marks(turn)):
        return colours.tone(found[0][1])
    plain = (column == _MODEL and turn.model) or (column == _COST and turn.cost is not None)
    return QColor(colours.text if plain else colours.muted)


class TurnsTable(QTableView):
    """New turns come in while the list is at its top; scrolled down, it holds still."""

    turn_chosen = Signal(object)
    back_at_top = Signal()

    def __init__(self, link: ServiceLink) -> None:
        super().__init__()
        self.turns = TurnsModel(link)
        self._link = link
        self._wanted: Filter | None = None
        self._has_more = False
        self._chosen: int | None = None
        self.newer_button = Button("↑ New turns", self.scrollToTop, "primary")
        self.newer_button.setParent(self)
        self.newer_button.hide()
        self.setModel(self.turns)
        self.setAccessibleName("Turns")
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 13)
        columns.setSectionsClickable(False)
        columns.setHighlightSections(False)
        columns.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        columns.setSectionResizeMode(_MODEL, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().selectionChanged.connect(self._announce)
        self.verticalScrollBar().valueChanged.connect(self._on_scroll)

    def show_newest(self, wanted: Filter, rows: list[Listed]) -> None:
        scrolled = self.verticalScrollBar().value() > 0
        shown = self.turns.rows
        keep = bool(wanted == self._wanted and rows and (scrolled or rows == shown[:PAGE]))
        self.newer_button.setVisible(keep and rows[:1] != shown[:1])
        if keep:
            return
        self._wanted, self._has_more = wanted, len(rows) >= PAGE
        self.turns.set_rows(rows)
        for place, listed in enumerate(rows):
            if listed.number == self._chosen:
                self.setAutoScroll(False)
                self.selectRow(place)
                self.setAutoScroll(True)
        self.scrollToTop()

    def forget_choice(self) -> None:
        self._chosen = None
        self.clearSelection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.viewport().width()
        for column in _BY_IMPORTANCE:
            width = self.fontMetrics().horizontalAdvance(_COLUMNS[column][1]) + 21
            room -= width
            self.setColumnHidden(column, room < 0 and column not in _BY_IMPORTANCE[:2])
            if column != _MODEL:
                self.setColumnWidth(column, width)
        self.newer_button.adjustSize()
        left = (self.width() - self.newer_button.width()) // 2
        self.newer_button.move(left, self.horizontalHeader().height() + 8)
        super().resizeEvent(event)

    def _announce(self) -> None:
        for index in self.selectionModel().selectedRows():
            listed = self.turns.rows[index.row()]
            if listed.number != self._chosen:
                self._chosen = listed.number
                self.turn_chosen.emit(listed)

    def _on_scroll(self, position: int) -> None:
        if position == 0:
            self.back_at_top.emit()
        elif self._has_more and self._wanted and position > len(self.turns.rows) - PAGE * 0.8:
            self._fetch_below(self._wanted, self.turns.rows[-1])

    def _fetch_below(self, wanted: Filter, last: Listed) -> None:
        def extend(rows: list[Listed]) -> None:
            if rows and self.turns.rows and self.turns.rows[-1] is last:
                self._has_more = len(rows) >= PAGE
                self.turns.extend(rows)

        self._has_more = False
        read = self._link.service.ledger.read
        self._link.run(self, lambda: read(lambda it: it.turns(wanted, PAGE, below=last)), extend)
