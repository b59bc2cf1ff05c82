"""The address, token and examples for everything that is set up by hand."""

from autovane.connect.client import Endpoint
from autovane.connect.manual import Recipe, recipes
from autovane.ui.widgets import Choice, CopyButton, CopyField, Row, Section, TextView, column

_FIELD_WIDTH = 310


class ByHandSection(Section):
    def __init__(self) -> None:
        super().__init__(
            "Other editors and SDKs",
            note="Give them an address, the token and the model name “auto”.",
        )
        self._recipes: list[Recipe] = []
        self.openai_url = self._add_field("OpenAI address", "Chat Completions and Responses")
        self.anthropic_url = self._add_field("Anthropic address", "Messages")
        self.token = self._add_field("Token", "Use it as the API key", secret=True)
        self.example = TextView("Settings to copy")
        self.example.setFixedHeight(176)
        self.choice = Choice("Example for", on_choice=lambda _: self._show_example())
        copy = CopyButton("the example", self.example.toPlainText)
        self._heading = Row("Example", self.choice, copy)
        self.card.add_layout(column(self._heading, self.example, spacing=10))

    def show_endpoint(self, endpoint: Endpoint) -> None:
        self.openai_url.set_text(f"{endpoint.url}/v1")
        self.anthropic_url.set_text(endpoint.url)
        self.token.set_text(endpoint.token)
        if (latest := recipes(endpoint)) != self._recipes:
            self._recipes = latest
            self.choice.set_options((recipe.label, n) for n, recipe in enumerate(latest))
            self._show_example()

    def _add_field(self, title: str, note: str, *, secret: bool = False) -> CopyField:
        field = CopyField(title, secret=secret)
        field.setMaximumWidth(_FIELD_WIDTH)
        self.card.add_row(title, field, note=note)
        return field

    def _show_example(self) -> None:
        recipe = self._recipes[self.choice.value]
        self._heading.note.show_text(recipe.where)
        self.example.setPlainText(recipe.text)
