"""The pieces that every page is built from. Each shows outside text as plain text."""

from autovane.ui.widgets.controls import Button, Choice, CopyButton, CopyField, Switch, TextField
from autovane.ui.widgets.dialogs import Dialog, confirm, show_message
from autovane.ui.widgets.layout import (
    Card,
    EmptyState,
    Page,
    Panel,
    Row,
    Section,
    clear_layout,
    column,
    line,
)
from autovane.ui.widgets.notices import Badge, Banner, Progress
from autovane.ui.widgets.numbers import NumberField
from autovane.ui.widgets.search import SearchField
from autovane.ui.widgets.text import ElidedLabel, Label, TextView, menu_text, tooltip
from autovane.ui.widgets.work import Work

__all__ = [
    "Badge",
    "Banner",
    "Button",
    "Card",
    "Choice",
    "CopyButton",
    "CopyField",
    "Dialog",
    "ElidedLabel",
    "EmptyState",
    "Label",
    "NumberField",
    "Page",
    "Panel",
    "Progress",
    "Row",
    "SearchField",
    "Section",
    "Switch",
    "TextField",
    "TextView",
    "Work",
    "clear_layout",
    "column",
    "confirm",
    "line",
    "menu_text",
    "show_message",
    "tooltip",
]
