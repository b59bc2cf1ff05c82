"""The whole why of one turn, and the buttons that rate it."""

from datetime import datetime
from typing import get_args

from PySide6.QtCore import Signal

from autovane.ui.activity.words import client_label, day_label, marks
from autovane.ui.link import ServiceLink
from autovane.ui.widgets import (
    Badge,
    Button,
    ElidedLabel,
    Label,
    Panel,
    clear_layout,
    column,
    line,
)
from autovane.ui.widgets.layout import scrolling
from autovane_router.ledger.history import Listed
from autovane_router.ledger.record import Rating
from autovane_router.ledger.wording import explain

_SPACED_LINES = 20  # hundreds of models may have been left out; one label holds the rest


class Details(Panel):
    closed = Signal()

    def __init__(self, link: ServiceLink) -> None:
        super().__init__("card")
        self._link = link
        self._listed: Listed | None = None
        self.setAccessibleName("The selected turn")
        self.title = ElidedLabel("", "heading")
        self.subtitle = ElidedLabel("", "note")
        self.close_button = Button("✕", self.closed.emit, "quiet", name="Close the details")
        self.buttons = {rating: self._rating_button(rating) for rating in get_args(Rating)}
        self.note = Label("", "note")
        self._sections = column(spacing=5)
        content = column(self._sections, None, spacing=0)
        content.setContentsMargins(0, 0, 10, 0)
        self._scroller = scrolling(content)
        head = line(self.title, self.close_button)
        head.setStretch(0, 1)
        rate = line(*self.buttons.values(), self.note)
        rate.setStretch(2, 1)
        self.subtitle.setContentsMargins(0, 0, 10, 0)
        box = column(column(head, self.subtitle, spacing=0), self._scroller, rate)
        box.setContentsMargins(16, 10, 6, 12)
        self.setLayout(box)

    def _rating_button(self, rating: Rating) -> Button:
        button = Button(rating.capitalize(), lambda: self._rate(rating))
        button.setCheckable(True)
        return button

    def show_turn(self, listed: Listed) -> None:
        self._listed = listed
        turn, settings = listed.turn, self._link.service.settings
        ended = datetime.fromtimestamp(turn.ended)
        self.title.setText(settings.label(turn.model) if turn.model else "No model")
        facts = (f"{day_label(ended)}, {ended:%H:%M:%S}", client_label(turn.client), turn.model)
        self.subtitle.setText(" · ".join(filter(None, facts)))
        clear_layout(self._sections)
        route = turn.decision.tier or turn.decision.method
        badges = (Badge(text, tone) for text, tone in marks(turn))
        self._sections.addLayout(line(Badge(route.title()), *badges, None, spacing=5))
        for heading, lines in explain(turn, settings).items():
            self._sections.addSpacing(5)
            self._sections.addWidget(Label(heading, "strong"))
            rest = "\n".join(lines[_SPACED_LINES:])
            for text in filter(None, (*lines[:_SPACED_LINES], rest)):
                self._sections.addWidget(Label(text, "note", selectable=True))
        self._scroller.verticalScrollBar().setValue(0)
        self._show_rating()

    def _show_rating(self) -> None:
        assert self._listed is not None
        turn, given = self._listed.turn, self._listed.rating
        for rating, button in self.buttons.items():
            button.setChecked(rating == given)
            button.setEnabled(turn.model is not None)
        teaches = turn.basis and self._link.service.settings.auto.learning
        self.note.setText("" if not given else "Noted." if teaches else "Noted, not learned from.")

    def _rate(self, rating: Rating) -> None:
        listed, learner = self._listed, self._link.service.learner
        assert listed is not None

        def noted(_: None) -> None:
            listed.rating = rating
            self._show_rating()

        self._show_rating()  # a button stays down only once the rating is stored
        self._link.run(self, lambda: learner.feedback(listed.turn.id, rating), noted)
