"""What holds about an entity, what held before, and the lists of claims and slots."""

from collections.abc import Iterator
from itertools import islice

from scrubjay.errors import ScrubjayError
from scrubjay.ports.table import Data
from scrubjay.services import budget, paging
from scrubjay.services.graph import entities, model, showing
from scrubjay.services.graph.model import ASSERTION, EVENT, IDENTITY
from scrubjay.services.graph.revisions import named_document
from scrubjay.services.graph.timeline import order_at
from scrubjay.services.graph.truth import Claim
from scrubjay.services.graph.view import CLAIMS_COUNTED, Listing, View
from scrubjay.store.passage import Header

_EVENTS_SHOWN = 5
_EVENT_TOKENS = 1500
_ENTITY_TOKENS = 1500
_VALUES_SHOWN = 10


def bundle(view: View, entity_id: str, as_of: int | None, limit: int, cursor: str | None) -> Data:
    def sources(members: list[str]) -> tuple[Iterator[Header], Iterator[Header]]:
        facts = view.about(ASSERTION, members, limit + 1, start=paging.checked(cursor))
        until = None if as_of is None else order_at(as_of, after_its_events=True)
        events = [] if cursor else view.about(EVENT, members, _EVENTS_SHOWN + 1, start=until)
        view.fetch([model.record_id(IDENTITY, entity_id)], [*facts, *events, *entities.mention_listings(view, members)])
        return view.headers(facts), (event for event in view.headers(events) if event.replaced_at is None)

    sources([entity_id])  # Most entities have no merges, and then this is all that there is to list.
    members = view.members(entity_id)
    facts, events = sources(members)
    view.load([*islice(facts, limit + 1), *islice(events, _EVENTS_SHOWN + 1), *entities.first_mentions(view, members)])
    entity, moment = entities.find(view, entity_id), view.now if as_of is None else as_of
    facts, events = sources(entity.members)
    claims = view.claims(view.take(facts, limit + 1))
    dated = [showing.event(view, event) for event in view.take(events, _EVENTS_SHOWN + 1)]
    timeline = budget.fitting(dated[:_EVENTS_SHOWN], _EVENT_TOKENS)
    sized = [showing.pooled(view, [claim], moment)[0] for claim in claims[:limit]]
    kept = claims[: len(budget.fitting(sized, budget.REPLY_TOKENS - _EVENT_TOKENS - _ENTITY_TOKENS))]
    shown = showing.pooled(view, [one for one in kept if as_of is None or one.status(moment) != "upcoming"], moment)
    return {
        "entity": entity.shown(),
        "as_of": model.iso(moment),
        "facts": [fact for fact in shown if fact["status"] == "current"],
        "history": [fact for fact in shown if fact["status"] != "current"],
        "events": timeline,
        "more_events": len(timeline) < len(dated),
        "has_more": len(kept) < len(claims),
        "next_cursor": kept[-1].record.order if len(kept) < len(claims) else None,
    }


def claim(view: View, assertion_id: str) -> Claim:
    if not (record := view.one(assertion_id, ASSERTION)):
        raise model.not_found("assertion")
    return view.claims([record])[0]


def assertions(
    view: View, entity_id: str | None, document_id: str | None, predicate: str | None, limit: int, cursor: str | None
) -> Data:
    labels = {"document": named_document(view, document_id).id} if document_id is not None else {}
    start = paging.checked(cursor)
    if entity_id is None:
        listings = [view.listing(ASSERTION, limit + 1, labels, start=start)]
    else:
        listings = view.about(ASSERTION, entities.find(view, entity_id).members, limit + 1, start=start)
    wanted = (
        header
        for header in view.headers(listings)
        if labels.items() <= header.labels.items()
        and (not predicate or view.rule(header)[0] == view.main_predicate(header.labels, predicate))
    )
    claims = view.claims(view.take(wanted, limit + 1))
    return _page_of(view, claims, limit)


def slots(view: View, entity_id: str, as_of: int | None, limit: int, cursor: str | None) -> Data:
    entity, moment = entities.find(view, entity_id), view.now if as_of is None else as_of
    after = paging.checked(cursor, model.PREDICATE_FORM) or ""
    listings = {name: slot for name, slot in view.slots(entity.members).items() if name > after}
    names = sorted(view.backed({name: view.headers(slot) for name, slot in listings.items()}))[: limit + 1]
    view.load([header for name in names[:limit] for header in islice(view.headers(listings[name]), CLAIMS_COUNTED)])
    return showing.page(names, limit, lambda name: _slot(view, entity.id, listings[name], moment), str)


def _slot(view: View, entity_id: str, listings: list[Listing], moment: int) -> Data:
    """Claims that coexist are read only until they fill the reply. Rivals must all be read to be settled."""
    predicate, policy = view.rule(next(view.headers(listings)))
    depth = CLAIMS_COUNTED if policy == "allow_parallel" else None
    while True:
        rest = view.headers(listings)
        claims = view.claims(view.load(list(islice(rest, depth))))
        current = showing.pooled(view, [one for one in claims if one.status(moment) == "current"], moment)
        is_partial = next(rest, None) is not None
        if not (depth and is_partial) or len(current) >= _VALUES_SHOWN:
            break
        depth *= 8
    return {
        "subject_id": entity_id,
        "predicate": predicate,
        "policy": policy,
        "current": budget.fitting(current[:_VALUES_SHOWN], budget.REPLY_TOKENS // 2),
        "current_count": len(current),
        "assertion_count": len(claims),
        **budget.counted_in_part(is_partial),
    }


def slot_history(view: View, entity_id: str, predicate: str, limit: int, cursor: str | None) -> Data:
    entity = entities.find(view, entity_id)
    headers = view.headers(view.slot(entity.id, predicate, entity.scope, limit + 1, start=paging.checked(cursor)))
    claims = view.claims(view.take(headers, limit + 1))
    if not claims and not cursor:
        raise ScrubjayError("not_found", "The entity has no claim with that predicate. See list_truth_slots.")
    return _page_of(view, claims, limit)


def _page_of(view: View, claims: list[Claim], limit: int) -> Data:
    return showing.page(claims, limit, lambda one: showing.assertion(view, one), lambda one: one.record.order)
