"""Bring the records in step with the votes and uses on the board. This takes no key."""

from collections.abc import Iterable, Iterator

from git_agent.records import codec, layout, trailers
from git_agent.records.decision import Decision
from git_agent.records.model import Model
from git_agent.records.secret_detector import masked
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Use
from git_agent.rules.checker import check
from git_agent.rules.counted import counted
from git_agent.rules.tally import Tally, defect_of
from git_agent.write.draft import Draft, Files


def catch_up(draft: Draft) -> list[str]:
    """Add to a new draft all that its records lack, and return the ids of the records changed."""
    draft.assume(due_steps(draft, includes_settled=True))
    draft.before, draft.due = draft.state.legal, []
    places = map(layout.place_of, draft.before.changed_paths(draft.after))
    return list(dict.fromkeys(place.id for place in places if place))


def due_steps(draft: Draft, *, includes_settled: bool = False) -> list[Files]:
    """Return the files of each legal step that votes from elsewhere call for, in order.

    A settled decision may lack a late vote, a revocation or its use, which no other step needs.
    """
    stored, steps = draft.state.legal, []
    voted = draft.view.counted(stored, draft.authority)
    if voted is stored:
        return []
    for models in _missing(draft, voted, includes_settled):
        changed = {path: one for one in models if stored.parse(path := layout.path_of(one)) != one}
        if not changed or not draft.state.held.keys().isdisjoint(changed):
            continue
        files = {path: stored.blob_cache.add(codec.dump(one)) for path, one in changed.items()}
        after = stored.with_files(files)
        if not check([stored], after, trailers.Declaration(), draft.authority).findings:
            stored = after
            steps.append(files)
    return list(steps)


def _missing(draft: Draft, voted: Snapshot, includes_settled: bool) -> Iterator[Iterable[Model]]:
    stored, policy = draft.state.legal, draft.authority.policy
    following = counted(stored, draft.authority)
    likely = stored.all(Decision) if includes_settled else stored.unsettled_or_waivers
    decisions = [one for one in likely if includes_settled or one.status == "open"]
    for decision in decisions:
        tally, own = Tally(decision, voted, policy), stored.votes(decision.id)
        votes = [vote for vote in tally.votes if vote not in own and not defect_of(vote, policy)]
        settled = voted.decision(decision.id) or decision
        waiting = stored.waiting_on(decision.id) if settled != decision else []
        yield [*votes, settled, *following.load_all(Model, map(layout.path_of, waiting))]
        if tally.is_for_one_use and not stored.is_used(decision.id):
            for use in draft.view.board.uses(tally.question)[:1]:
                by = masked(use.by)  # Anyone may have written it, and a secret stops a commit.
                yield [Use(schema_version=1, decision_id=decision.id, by=by, at=use.at)]
    # A blocked waitpoint is closed last, once the approval that lifts its no is stored.
    yield from ([one] for one in voted.load_all(Model, stored.waiting))
