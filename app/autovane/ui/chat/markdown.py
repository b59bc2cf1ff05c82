"""A reply's Markdown, drawn as it arrives. It never loads an image, a file or raw HTML."""

import math

from PySide6.QtCore import QEvent, Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser, QToolTip, QWidget

from autovane.ui import theme
from autovane.ui.chat.segments import Segmenter
from autovane.ui.widgets import CopyButton, ElidedLabel, Panel, column, line, tooltip

_DIALECT = (
    QTextDocument.MarkdownFeature.MarkdownDialectGitHub
    | QTextDocument.MarkdownFeature.MarkdownNoHTML
)
# Qt lays out all of a layout's widgets whenever one grows, so a long reply nests them.
_PARTS_IN_A_GROUP = 24
_HEADING_SCALES = {1: 1.35, 2: 1.2, 3: 1.08}


class _GrowingText(QTextBrowser):
    """As tall as its text, so that the transcript scrolls and this does not."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("bare", True)
        self.setOpenLinks(False)
        self.setUndoRedoEnabled(False)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(0)
        self.setFixedHeight(0)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.horizontalScrollBar().rangeChanged.connect(self._fit)

    def _fit(self) -> None:
        bar = self.horizontalScrollBar()
        room = bar.sizeHint().height() if bar.maximum() else 0
        self.setFixedHeight(math.ceil(self.document().size().height()) + room)


class Prose(_GrowingText):
    def __init__(self) -> None:
        super().__init__("Reply")
        self._markdown = ""
        self._colours = theme.colours()
        self.document().setIndentWidth(22)
        self.highlighted.connect(self._show_address)

    def set_text(self, markdown: str) -> None:
        if markdown != self._markdown:
            self._markdown = markdown
            self._draw()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._colours is not theme.colours():
            self._draw()

    def _draw(self) -> None:
        self._colours = theme.colours()
        document = self.document()
        # Laying out an image is what loads it, so layout waits until the images are gone.
        document.setLayoutEnabled(False)
        document.setMarkdown(self._markdown, _DIALECT)
        block = document.lastBlock()
        while block.isValid():
            _restyle(block)
            block = block.previous()
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _restyle_table(frame)
        document.setLayoutEnabled(True)
        self._fit()

    def _show_address(self, address: QUrl) -> None:
        QToolTip.showText(self.cursor().pos(), tooltip(address.toDisplayString()), self)


def _restyle(block: QTextBlock) -> None:
    colours = theme.colours()
    cursor = QTextCursor(block)
    shape = block.blockFormat()
    heading = shape.headingLevel()
    if not cursor.currentTable():
        shape.setLineHeight(118, shape.LineHeightTypes.ProportionalHeight.value)
        shape.setTopMargin(12 if heading else 4 if block.textList() else 9)
        shape.setBottomMargin(0)
        shape.setNonBreakableLines(False)
        if shape.hasProperty(QTextFormat.Property.BlockTrailingHorizontalRulerWidth):
            shape.setBackground(QColor(colours.outline))
        if shape.hasProperty(QTextFormat.Property.BlockQuoteLevel):
            shape.setBackground(theme.wash(QColor(colours.muted), 0.1))
            shape.setLeftMargin(22)
        cursor.setBlockFormat(shape)
    for span in reversed(block.textFormats()):
        style = QTextCharFormat(span.format)
        if not (heading or style.isImageFormat() or style.isAnchor() or style.fontFixedPitch()):
            continue
        cursor.setPosition(block.position() + span.start)
        cursor.setPosition(cursor.position() + span.length, QTextCursor.MoveMode.KeepAnchor)
        if style.isImageFormat():
            described = style.stringProperty(QTextFormat.Property.ImageAltText)
            words = QTextCharFormat()
            words.setForeground(QColor(colours.muted))
            cursor.insertText(f"[image: {described}]" if described else "[image]", words)
            continue
        if style.isAnchor():
            style.setForeground(QColor(colours.accent))
        if style.fontFixedPitch():
            style.setFontFamilies(theme.monospace().families())
            style.setFontPointSize(theme.monospace().pointSizeF())
            style.setBackground(theme.wash(QColor(colours.muted)))
        if heading:
            style.clearProperty(QTextFormat.Property.FontSizeAdjustment)
            style.setFontPointSize(theme.font(_HEADING_SCALES.get(heading, 1)).pointSizeF())
            style.setFontWeight(QFont.Weight.DemiBold)
        cursor.setCharFormat(style)


def _restyle_table(table: QTextTable) -> None:
    style = table.format()
    style.setBorder(1)
    style.setBorderCollapse(True)
    style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    style.setBorderBrush(QColor(theme.colours().outline))
    style.setCellPadding(6)
    style.setTopMargin(8)
    table.setFormat(style)


class CodeBlock(Panel):
    def __init__(self, language: str) -> None:
        super().__init__("card")
        self._code = ""
        self.view = _GrowingText("Code")
        self.view.setFont(theme.monospace())
        self.view.setLineWrapMode(QTextBrowser.LineWrapMode.NoWrap)
        self.copy_button = CopyButton("code", self.view.toPlainText, "quiet")
        header = line(ElidedLabel(language, "note"), None, self.copy_button)
        self.setLayout(box := column(header, self.view, spacing=2))
        box.setContentsMargins(14, 6, 8, 12)

    def set_text(self, code: str) -> None:
        code = code.removesuffix("\n")
        if self._code and code.startswith(self._code):
            cursor = QTextCursor(self.view.document())
            cursor.movePosition(QTextCursor.MoveOperation.End)
            cursor.insertText(code[len(self._code) :])
        else:
            self.view.setPlainText(code)
        self._code = code


class MarkdownView(QWidget):
    link_clicked = Signal(QUrl)

    def __init__(self) -> None:
        super().__init__()
        self.parts: dict[int, Prose | CodeBlock] = {}
        self._segmenter = Segmenter()
        self._settled = 0
        self._group = self._box = column(spacing=10)
        self.setLayout(self._box)

    def append(self, text: str) -> None:
        self._segmenter.feed(text)
        self._draw()

    def finish(self) -> None:
        self._segmenter.finish()
        self._draw()

    def _draw(self) -> None:
        segments = self._segmenter.segments
        last = len(segments) - 1
        for index in range(self._settled, last + 1):
            segment = segments[index]
            text = segment.text + (self._segmenter.unfinished if index == last else "")
            if index not in self.parts and (text.strip() or segment.language is not None):
                self.parts[index] = self._add_part(segment.language)
            if index in self.parts:
                self.parts[index].set_text(text)
        self._settled = last

    def _add_part(self, language: str | None) -> Prose | CodeBlock:
        part = Prose() if language is None else CodeBlock(language)
        if isinstance(part, Prose):
            part.anchorClicked.connect(self.link_clicked)
        if len(self.parts) % _PARTS_IN_A_GROUP == 0:
            group = QWidget()
            self._group = column(spacing=self._box.spacing())
            group.setLayout(self._group)
            self._box.addWidget(group)
        self._group.addWidget(part)
        return part
