"""Follow chains of supersession, each link once however many commits lengthen the chain."""

from weakref import WeakKeyDictionary

from git_agent.records import layout
from git_agent.records.decision import Decision
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import Folder
from git_agent.rules.change import Change

_SHORTCUTS: WeakKeyDictionary[Folder, dict[str, str]] = WeakKeyDictionary()
"""For a folder of decisions, a decision that comes later in the chain of each one followed."""


class SuccessorChains:
    """The chains after a change. It takes over the shortcuts from before, unless a link changes."""

    def __init__(self, change: Change) -> None:
        self._snapshot = change.after
        self._looping: set[str] = set()
        self._shortcuts = _SHORTCUTS.pop(_decisions(change.before), {}) if _SHORTCUTS else {}
        earlier = (change.before.load(Decision, path) for path in change.paths)
        if self._shortcuts and any(one and one.superseded_by_decision_id for one in earlier):
            self._shortcuts = {}
        self._hand_on()

    def has_loop(self, id: str) -> bool:
        """Return whether a decision's successors form a cycle."""
        passed: set[str] = set()
        while later := self._later_than(id):
            if id in passed or id in self._looping:
                self._looping |= passed
                return True
            passed.add(id)
            id = later
        self._shortcuts.update(dict.fromkeys(passed, id))
        self._hand_on()
        return False

    def _later_than(self, id: str) -> str | None:
        if id in self._shortcuts:
            return self._shortcuts[id]
        decision = self._snapshot.decision(id)
        return decision.superseded_by_decision_id if decision else None

    def _hand_on(self) -> None:
        if self._shortcuts:
            _SHORTCUTS[_decisions(self._snapshot)] = self._shortcuts


def _decisions(snapshot: Snapshot) -> Folder:
    return snapshot.records.folder(f"{layout.ROOT}/decisions")
