"""Stores new memories, so that a repeated write adds nothing and a replaced fact keeps its history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ids import digest
from scrubjay.ports.table import Data
from scrubjay.search.searcher import Searcher
from scrubjay.search.windows import plain_body
from scrubjay.services.actor import Actor
from scrubjay.services.memory import conflicts, model, transcripts
from scrubjay.services.memory.bodies import bodies_for
from scrubjay.services.memory.history import History
from scrubjay.services.memory.model import FACT_CLAIM, KEY_CLAIM, KIND, PREFERENCE_CLAIM, Draft
from scrubjay.services.memory.placing import Outcome, Placing, Write
from scrubjay.store.passage import Passage
from scrubjay.store.reader import Reader

_LOOKAHEAD = 24
_SIMILAR_SHOWN = 3
# A turn's gist lies this much farther from a fact than its whole text does.
_SIMILAR = conflicts.SAME_SUBJECT - 0.03


@dataclass
class Remembering:
    reader: Reader
    history: History
    searcher: Searcher
    after_write: Callable[[str], None]

    def remember(self, actor: Actor, draft: Draft) -> tuple[Passage, Data]:
        """The memory, and what else its writer should know: `similar` and `degraded_stages`."""
        [write] = self._prepare(actor, [draft])
        [outcome] = self._commit(actor, [write])
        if isinstance(outcome, ScrubjayError):
            raise outcome
        reply: Data = {}
        if not write.memory.loaded.vectors:
            reply["degraded_stages"] = ["embedding"]
        elif not write.memory.may_repeat:
            try:
                if similar := self._similar(actor, replace(write.memory, id=outcome.id)):
                    reply["similar"] = similar
            except ScrubjayError:  # The write is committed, and must be acknowledged.
                reply["degraded_stages"] = ["similar"]
        return outcome if outcome.body else replace(outcome, body=write.memory.body), reply

    def remember_all(self, actor: Actor, drafts: Sequence[Draft]) -> list[Outcome]:
        """One outcome for each draft. They commit a few at a time, and each is safe to repeat."""
        writes = self._prepare(actor, drafts)
        known = transcripts.recognise(self.reader, actor.space, (new for new, _ in writes if not new.claims))
        identities: list[object] = []
        distinct: dict[object, Write] = {}
        by_identity: dict[object, Outcome] = {}
        for new, supersedes in writes:
            turn = known.get(new.id)
            memory = replace(new, claims=[turn]) if isinstance(turn, str) else new
            if isinstance(turn, Passage):
                identities.append(new.id)
                by_identity[new.id] = turn
            else:
                identities.append((*memory.claims, new.loaded.text.strip(), new.pinned, supersedes))
                distinct.setdefault(identities[-1], Write(memory, supersedes))
        by_identity.update(zip(distinct, self._commit_all(actor, list(distinct.values())), strict=True))
        return [by_identity[identity] for identity in identities]

    def _commit_all(self, actor: Actor, writes: list[Write]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        try:
            while rest := writes[len(outcomes) : len(outcomes) + _LOOKAHEAD]:
                outcomes += self._commit(actor, rest)
        except ScrubjayError as error:
            if not outcomes:
                raise
            outcomes += [error] * (len(writes) - len(outcomes))
        return outcomes

    def _commit(self, actor: Actor, writes: list[Write]) -> list[Outcome]:
        plan = partial(Placing(self.reader, self.history).plan, actor, writes)
        outcomes = self.history.derivation.commit(actor.space, plan, create=True)
        for (new, _), outcome in zip(writes, outcomes, strict=False):
            if isinstance(outcome, Passage) and outcome.id != new.id:  # A repeat may have pinned or revived it.
                self.history.follow(actor.space, outcome)
        self.after_write(actor.space)
        return outcomes

    def _prepare(self, actor: Actor, drafts: Sequence[Draft]) -> list[Write]:
        drafts = [replace(draft, labels=actor.labels(draft.labels)) for draft in drafts]
        # The memories get their times and ids afterwards, as embedding may take seconds.
        undated = [model.new_memory(draft, actor.subject, plain_body(draft.content), 0) for draft in drafts]
        bodies, now = bodies_for(self.searcher.embedder, undated), times.now()
        writes = []
        for draft, body in zip(drafts, bodies, strict=True):
            memory, claims = model.new_memory(draft, actor.subject, body, now), []
            if draft.idempotency_key is not None:
                claims.append(KEY_CLAIM + digest(actor.subject, dict(memory.labels), draft.idempotency_key))
            if preference := draft.details.get("key"):
                claims.append(PREFERENCE_CLAIM + digest(actor.subject, dict(memory.labels), preference.casefold()))
            elif not memory.may_repeat:
                claims.append(FACT_CLAIM + model.fingerprint(memory))
            writes.append(Write(replace(memory, claims=claims), draft.supersedes))
        return writes

    def _similar(self, actor: Actor, memory: Passage) -> list[Data]:
        about = {name: value for name, value in memory.labels.items() if name != "session"}
        state, selection = self.reader.state(actor.space), actor.selection(KIND, about)
        near = self.searcher.nearest(state, selection, memory, _SIMILAR, _SIMILAR_SHOWN)
        return [
            {"id": found.passage.id, "content": found.excerpt, "occurred_at": times.to_iso(found.passage.occurred_at)}
            for found in near
            if not model.is_rollup(found.passage) and memory.id not in model.sources_of(found.passage)
        ]
