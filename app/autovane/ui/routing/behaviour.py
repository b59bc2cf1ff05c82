"""How `auto` chooses: the policy, stickiness, and embeddings."""

from contextlib import suppress

from autovane.ui.link import ServiceLink
from autovane.ui.vocabulary import POLICIES
from autovane.ui.widgets import Choice, Section, Switch
from autovane_router.config import edits
from autovane_router.config.settings import Provider
from autovane_router.errors import AutovaneError
from autovane_router.providers.setup import list_embedding_models


class BehaviourSection(Section):
    def __init__(self, link: ServiceLink) -> None:
        super().__init__("How Auto chooses")
        self._link = link
        self._embedders: list[str] = []
        policies = [(words.label, policy) for policy, words in POLICIES.items()]
        self.policy = Choice("Policy", policies, lambda it: self._set(policy=it), width=160)
        self.sticky = Switch("Sticky sessions", lambda on: self._set(sticky=on))
        self.review_and_edits = Switch(
            "Route review and inline edits too", lambda on: self._set(route_review_and_edits=on)
        )
        self.embeddings = Choice("Embeddings", (), lambda ref: self._set(embeddings_model=ref))
        self._policy_row = self.card.add_row("Policy", self.policy)
        self.card.add_row(
            self.sticky.accessibleName(),
            self.sticky,
            note="A conversation keeps its model until it gets harder, so the cache stays warm.",
        )
        self.card.add_row(
            self.review_and_edits.accessibleName(),
            self.review_and_edits,
            note="When off, auto-review and auto-edit use the default model.",
        )
        self.embeddings_row = self.card.add_row("Embeddings", self.embeddings)
        link.watch(self, self._refresh, link.settings_changed, link.status_changed)
        link.watch(self, self._find_embedders)

    def _set(self, **fields: object) -> None:
        self._link.edit(edits.set_auto(**fields))

    def _find_embedders(self) -> None:
        providers = self._link.service.settings.providers.values()
        ollamas = [each for each in providers if each.kind == "ollama" and each.enabled]
        self._link.run(self, lambda: _embedders(ollamas), self._offer)

    def _offer(self, refs: list[str]) -> None:
        self._embedders = refs
        self._refresh()

    def _refresh(self) -> None:
        auto = self._link.service.settings.auto
        self.policy.select(auto.policy)
        self._policy_row.note.show_text(POLICIES[auto.policy].meaning)
        self.sticky.setChecked(auto.sticky)
        self.review_and_edits.setChecked(auto.route_review_and_edits)
        refs = dict.fromkeys(filter(None, [*self._embedders, auto.embeddings_model]))
        self.embeddings.set_options([("Off", None), *((ref, ref) for ref in refs)])
        self.embeddings.select(auto.embeddings_model)
        self.embeddings.setEnabled(bool(refs))
        trouble = self._link.service.embeddings_note()
        usual = (
            "An Ollama model helps to judge each prompt."
            if refs
            else "Optional. Needs an Ollama provider with an embedding model."
        )
        self.embeddings_row.note.show_text(trouble or usual)
        self.embeddings_row.note.set_tone("warning" if trouble else "muted")


def _embedders(providers: list[Provider]) -> list[str]:
    refs = []
    for provider in providers:
        with suppress(AutovaneError):  # an Ollama that is not running has none to offer
            refs += [f"{provider.name}/{model}" for model in list_embedding_models(provider)]
    return refs
