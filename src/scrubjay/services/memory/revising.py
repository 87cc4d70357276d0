"""Pins a memory, or changes its text and keeps what it said before."""

from dataclasses import dataclass, replace

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ids import new_id
from scrubjay.ports.embedder import Embedder
from scrubjay.services.actor import Actor
from scrubjay.services.memory import model
from scrubjay.services.memory.bodies import bodies_of, save
from scrubjay.services.memory.history import History, pinned_as
from scrubjay.services.memory.model import DERIVED_BY, FACT_CLAIM, KIND, SOURCE_IDS
from scrubjay.store.batch import Batch
from scrubjay.store.passage import Passage
from scrubjay.store.reader import Reader


@dataclass
class Revising:
    reader: Reader
    history: History
    embedder: Embedder

    def pin(self, actor: Actor, memory_id: str, *, pinned: bool) -> None:
        def plan(batch: Batch) -> Passage:
            memory = model.find(self.reader, batch.state, actor.selection(KIND), memory_id)
            if model.sources_of(memory):
                raise ScrubjayError("conflict", "That memory is derived, and goes with its sources. Pin those instead.")
            if (changed := pinned_as(batch.state, memory, pinned)) != memory:
                self.history.save(batch, memory, changed)
            return changed

        self.history.follow(actor.space, self.history.commit(actor.space, plan))

    def update(self, actor: Actor, memory_id: str, content: str) -> bool:
        """False if the memory already says that."""
        [body] = bodies_of(self.embedder, [content])
        copy_id = new_id()

        def plan(batch: Batch) -> bool:
            memory = model.find(self.reader, batch.state, actor.selection(KIND), memory_id)
            if memory.archived:
                raise ScrubjayError("conflict", "That memory is archived. Restore it first.")
            if memory.replaced_at is not None:
                raise ScrubjayError("conflict", "That memory was replaced. Update the one that replaced it.")
            if [loaded.loaded.text for loaded in self.reader.load(actor.space, [memory])] == [content]:
                return False
            memory, now = self.history.derivation.release(batch, memory), times.now()
            changed_at, lineage = max(now, memory.valid_from), memory.lineage or memory.id
            earlier = replace(
                memory, id=copy_id, version_of=memory.id, replaced_at=changed_at, lineage=lineage, claims=[]
            )
            updated = replace(
                model.without(memory, SOURCE_IDS, DERIVED_BY),
                body=body,
                blob=None,
                size=len(content.encode()),
                window_count=len(body.windows),
                speaker=model.speaker_of(memory.details, content),
                updated_at=now,
                valid_from=changed_at,
                stated_at=changed_at,
                lineage=lineage,
                revision=memory.revision + 1,
            )
            claims = [claim for claim in memory.claims if claim[0] != FACT_CLAIM]
            fact = FACT_CLAIM + model.fingerprint(updated)
            if not updated.may_repeat and self.reader.holders(actor.space, [fact]).get(fact, memory.id) == memory.id:
                claims.append(fact)
            save(batch, memory, replace(updated, claims=claims))
            # A derived memory becomes the caller's own. A copy of its old text would outlive the source's erasure.
            if not model.sources_of(memory):
                batch.save(None, earlier)
            return True

        return self.history.derivation.commit(actor.space, plan)
