"""The first run: a provider, then a few models, then on to the Clients page."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from autovane.ui.link import ServiceLink
from autovane.ui.models.picker import ModelPicker
from autovane.ui.models.provider_dialogs import list_models
from autovane.ui.models.provider_form import ProviderForm
from autovane.ui.welcome.found import FoundSection
from autovane.ui.widgets import (
    Button,
    Card,
    Label,
    NumberField,
    Page,
    TextField,
    Work,
    column,
    line,
)
from autovane_router.config import edits
from autovane_router.config.settings import Model, Provider
from autovane_router.errors import AutovaneError
from autovane_router.providers.setup import save_provider

_GREETING = (
    "Welcome to Autovane",
    "One address for all your models: each turn goes to the cheapest that is up to it.",
)
_CHOOSING = (
    "Choose your models",
    "A cheap one for easy turns and a strong one for hard turns work best.",
)


class WelcomePage(Page):
    def __init__(self, link: ServiceLink, on_done: Callable[[], None]) -> None:
        super().__init__(*_GREETING)
        self._link = link
        self._on_done = on_done
        self._drafts: list[tuple[Provider, str | None]] = []
        self._choosing = False

        self.form = ProviderForm(link)
        self.found = FoundSection(link)
        self._first = self.add(QWidget())
        self._first.setLayout(column(self.form, self.found, spacing=14))

        self.picker = ModelPicker()
        self.picker.table.show_rows(7)
        self.daily_cap = NumberField("Daily spending cap in dollars", "No limit")
        self._second = self.add(QWidget())
        self._second.setLayout(column(self.picker, cap := Card(), spacing=14))
        cap.add_row(
            "Daily spending cap",
            Label("$", tone="muted", wrap=False),
            self.daily_cap,
            note="Past it, Auto uses a local model or stops until midnight.",
        )

        self.step = Label("", "note", wrap=False)
        self.back_button = Button("Back", lambda: self._show_step(choosing=False))
        self.next_button = Button("Continue", self._advance, "primary")
        self.work = Work(self._first, self._second, self.next_button)
        footer = line(self.step, None, self.back_button, self.next_button)
        self.pin_below(column(self.work, footer, spacing=10))
        self.setFocusProxy(self.form.key)
        for field in self.form.findChildren(TextField):
            field.returnPressed.connect(self._advance)
        self.work.failed.connect(lambda: self.back_button.setVisible(self._choosing))
        self._show_step(choosing=False)
        self.found.look()

    def _advance(self) -> None:
        if self._choosing:
            self._save()
        else:
            self._list()

    def _list(self) -> None:
        service = self._link.service
        accepted = self.found.accepted
        drafts = [(found.provider, found.key) for found in accepted]
        known = {found.provider.name: found.models for found in accepted}
        try:
            if not self.form.is_blank:
                drafts.insert(0, self.form.read([*service.settings.providers, *known]))
            if not drafts:
                raise AutovaneError("Paste a key, or switch on something found on this computer.")
        except AutovaneError as error:
            self.work.fail(str(error))
            return
        self._drafts = drafts

        def gather() -> list[Model]:
            return [
                model
                for provider, key in drafts
                for model in known.get(provider.name) or list_models(service, provider, key)
            ]

        self.back_button.setText("Cancel")
        self.back_button.show()
        self.work.start("Asking for the models…", gather, self._choose)

    def _choose(self, models: list[Model]) -> None:
        self.picker.offer([provider for provider, _ in self._drafts], models)
        self.picker.suggest()
        self._show_step(choosing=True)
        self.next_button.setFocus()

    def _save(self) -> None:
        service, drafts, ticked = self._link.service, self._drafts, self.picker.ticked
        if not self.daily_cap.commit():
            return
        if not ticked:
            self.work.fail("Tick at least one model. Auto routing needs two.")
            return
        cap = self.daily_cap.value

        def save() -> None:
            if cap:  # first, so that no paid model is ever on without it
                service.store.update(edits.set_auto(daily_cap_usd=cap))
            for provider, key in drafts:
                own = [model for model in ticked if model.provider == provider.name]
                save_provider(service.store, service.keys, provider, key, own)

        self.work.start("Saving…", save, self._finish)

    def _finish(self, _: None) -> None:
        self._drafts = []
        self.form.key.clear()
        self._show_step(choosing=False)
        self._on_done()

    def _show_step(self, *, choosing: bool) -> None:
        self._choosing = choosing
        self.work.cancel()
        title, subtitle = _CHOOSING if choosing else _GREETING
        self.title.setText(title)
        self.subtitle.setText(subtitle)
        self._first.setVisible(not choosing)
        self._second.setVisible(choosing)
        self.back_button.setText("Back")
        self.back_button.setVisible(choosing)
        self.next_button.setText("Start routing" if choosing else "Continue")
        self.step.setText("Step 2 of 3. Next: connect your tools." if choosing else "Step 1 of 3")
