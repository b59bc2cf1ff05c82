"""Using the window as a person does."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel


def two_models(provider, auto=""):
    """Settings with a cheap and a dear model on a stand-in that asks for no key."""
    return f"""
[auto]
{auto}
[providers.acme]
kind = "openai-compatible"
base_url = "{provider.base_url}"
[models."acme/small"]
input_price = 1
output_price = 2
[models."acme/large"]
input_price = 1000
output_price = 2000
"""


def click(button):
    assert button.isVisible() and button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def choose(choice, value):
    """Opens the dropdown and picks the entry for `value`."""
    assert choice.isVisible() and choice.isEnabled()
    before = choice.currentIndex()
    choice.select(value)
    assert choice.value == value
    wanted = choice.currentIndex()
    choice.setCurrentIndex(before)
    choice.showPopup()
    choice.view().setCurrentIndex(choice.model().index(wanted, 0))
    QTest.keyClick(choice.view(), Qt.Key.Key_Return)


def enter(field, text):
    """Replaces a field's text and presses Enter."""
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def open_dialog(widget):
    """The topmost dialog over the widget's window, if there is one."""
    dialogs = [each for each in widget.window().findChildren(QDialog) if each.isVisible()]
    return dialogs[-1] if dialogs else None


def visible_text(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())
