"""Find the decisions and milestones behind a file or a line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from git_agent.errors import BadUsage, Refused
from git_agent.git import file_history
from git_agent.git.commits import Commit, commit_ids, read_commits
from git_agent.git.file_history import Edit, ignored_revisions
from git_agent.git.process import as_bytes
from git_agent.git.repository import Repository
from git_agent.history.log_index import secrets_to_hide
from git_agent.history.project import ProjectView
from git_agent.history.redacted_text import hide
from git_agent.records import layout
from git_agent.records.change_set import ChangeSet
from git_agent.records.decision import Decision
from git_agent.records.lifecycle import NEW
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File, Folder
from git_agent.review.file_decisions import DecisionsAtCommit, PathIndex, path_named_by
from git_agent.rules.objection import Objection
from git_agent.rules.patches import is_same_patch
from git_agent.rules.tally import change_set_of

_MISSIONS = f"{layout.ROOT}/missions"
_LONGEST_REBASE = 10
"""How many edits of a file, on each side of a line's own, may belong to one approved change."""


class MilestoneBehind(NamedTuple):
    """A milestone, and the commits that changed the file while it was under way."""

    mission: Mission
    milestone: Milestone
    commits: list[str]

    @property
    def id(self) -> str:
        return qualified(self.mission.id, self.milestone.id)

    @property
    def lapse(self) -> str | None:
        if self.mission.status in ("canceled", "superseded"):
            return f"{self.mission.id} is {self.mission.status}"
        is_dropped = self.milestone.status in ("failed", "waived")
        return f"{self.id} is {self.milestone.status}" if is_dropped else None

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "status": self.milestone.status,
            "title": self.milestone.title,
            "mission_status": self.mission.status,
            "stands": self.lapse is None,
            "lapse": self.lapse,
            "commits": self.commits,
        }


def work_behind(
    repo: Repository, now: Snapshot, commits: Sequence[Commit]
) -> list[MilestoneBehind]:
    found: dict[tuple[str, str], MilestoneBehind] = {}
    # Most commits leave the missions as they were.
    by_versions: dict[tuple[str | None, ...], list[tuple[str, str]]] = {}
    for commit in commits:
        sides = repo.snapshot(next(iter(commit.parents), None)), repo.snapshot(commit.tree)
        versions = tuple(side.records.folder(_MISSIONS).oid for side in sides)
        if versions not in by_versions:
            by_versions[versions] = _under_way(*sides)
        for mission_id, id in by_versions[versions]:
            if (mission := now.mission(mission_id)) and id in mission.by_id:
                work = found.setdefault(
                    (mission_id, id), MilestoneBehind(mission, mission.by_id[id], [])
                )
                work.commits.append(commit.oid)
    return list(found.values())


def _under_way(before: Snapshot, after: Snapshot) -> list[tuple[str, str]]:
    """Return the milestones that a squash works through, or else those in progress."""
    worked, in_progress = [], []
    for mission in after.all(Mission):
        earlier = before.mission(mission.id)
        for milestone in mission.milestones:
            old = earlier.by_id.get(milestone.id) if earlier else None
            route = milestone.lifecycle.route(old.status if old else NEW, milestone.status) or ()
            if len(route) > 1 and "in_progress" in route:
                worked.append((mission.id, milestone.id))
            elif milestone.status == "in_progress" and mission.status in ("active", "blocked"):
                in_progress.append((mission.id, milestone.id))
    return worked or in_progress


_CITED = re.compile(r"(?<![\w/-])D-[\w.-]*\w")


class Reason(NamedTuple):
    """A decision, how it is linked to the file, and whether it still stands."""

    decision: Decision
    link: str
    """`proposal`, `resource`, `merge`, `mention` or `commit`."""
    lapse: str | None
    objections: list[Objection]

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.decision.id,
            "status": self.decision.status,
            "link": self.link,
            "stands": self.lapse is None,
            "lapse": self.lapse,
            "imported": any(one.kind == "imported" for one in self.objections),
            "objections": [one.as_json() for one in self.objections],
            "record": self.decision.as_json(),
        }


class Why(NamedTuple):
    path: str
    line: int | None
    commits: list[Commit]
    """Those that wrote the file, newest first, or the one that wrote the line."""
    reasons: list[Reason]
    work: list[MilestoneBehind]

    def as_json(self) -> dict[str, object]:
        return {
            "path": self.path,
            "line": self.line,
            "commit": self.commits[0].oid if self.commits else None,
            "decisions": [one.as_json() for one in self.reasons],
            "milestones": [one.as_json() for one in self.work],
        }


def why(project: ProjectView, path: str, line: int | None, revision: str | None = None) -> Why:
    repo, tip = project.repo, project.tip(revision)
    repo.require_history()
    snapshot = project.at(tip).snapshot
    if isinstance(snapshot.tree.find(path), Folder) or path == ".":
        raise BadUsage(f"{path} is a folder", "name a file in it")
    edits = list(file_history.edits(repo.git, tip, path))
    if not edits and not snapshot.tree.file(path):
        raise Refused(f"no commit here has a file {path}", "check the path, or commit the file")
    ignored = ignored_revisions(repo, tip)
    if line:
        # A line is counted in the file that the user is looking at.
        at = tip if revision or not repo.work_tree else None
        oids = list(filter(None, [file_history.author_of_line(repo.git, at, path, line, ignored)]))
    else:
        wrote = (one.commit for one in edits if one.is_new_name or one.commit not in ignored)
        oids = list(dict.fromkeys(wrote))
    commits = read_commits(repo.git, oids)
    decisions = DecisionsAtCommit(
        project.auditor, tip, snapshot, project.auditor.authority_over(tip)
    )
    links = _Links(repo, decisions, path, edits, commits, is_one_line=bool(line))
    reasons = [
        Reason(decision, link, decisions.lapse(decision), decisions.status(decision).objections)
        for decision in sorted(snapshot.all(Decision), key=lambda d: d.created_at, reverse=True)
        if (link := links.of(decision))
    ]
    reasons.sort(key=lambda reason: reason.lapse is not None)
    secrets = secrets_to_hide(repo, [tip])
    shown = [one._replace(message=hide(one.subject, secrets)) for one in commits]
    return Why(path, line, shown, reasons, work_behind(repo, snapshot, commits))


@dataclass(frozen=True)
class _Links:
    """Works out how a decision is linked to one file or line."""

    repo: Repository
    decisions: DecisionsAtCommit
    path: str
    edits: Sequence[Edit]
    commits: Sequence[Commit]
    is_one_line: bool

    def of(self, decision: Decision) -> str | None:
        subject = path_named_by(decision)
        if change := change_set_of(decision.gate, self.decisions.snapshot):
            return "merge" if self._is_in(change) else None
        if subject.among(self._names):
            return "proposal" if subject.is_document else "resource"
        if subject.is_document and self._is_mentioned_in(subject.path):
            return "mention"
        return "commit" if decision.id in self._cited else None

    @cached_property
    def _names(self) -> PathIndex:
        return PathIndex({self.path, *(edit.path for edit in self.edits)})

    @cached_property
    def _cited(self) -> set[str]:
        return {id for commit in self.commits for id in _CITED.findall(commit.message)}

    @cached_property
    def _since(self) -> set[str]:
        """Return the line's commit, and all that descend from it."""
        oid = self.commits[0].oid
        return {oid, *commit_ids(self.repo.git, [self.decisions.tip], [oid], "--ancestry-path")}

    def _is_in(self, change: ChangeSet) -> bool:
        versions = [one for path, one in change.versions.items() if path in self._names.all]
        if not self.is_one_line:
            return bool(versions)
        if not versions or not self.commits:
            return False
        if change.head in self._since:
            return change.base not in self._since
        # A squash or a rebase makes new commits, which lead between the same two contents.
        return any(self.commits[0].oid in self._between(*one) for one in versions) or any(
            self._is_in_rebased(*one) for one in versions
        )

    def _is_in_rebased(self, before: File | None, after: File | None) -> bool:
        """Return whether the edits around the line's own are this patch, on a newer version."""
        edits, blobs = self.edits, self.repo.blob_cache
        own = next((n for n, one in enumerate(edits) if one.commit == self.commits[0].oid), None)
        if own is None or not (before and after) or any(one.after == after.oid for one in edits):
            return False
        ends = {File(after.mode, one.after) for one in edits[: own + 1][-_LONGEST_REBASE:]}
        starts = {File(before.mode, one.before) for one in edits[own:][:_LONGEST_REBASE]}
        return any(is_same_patch(blobs, (before, after), pair) for pair in product(starts, ends))

    def _between(self, before: File | None, after: File | None) -> list[str]:
        no_blob = "0" * len(self.decisions.tip)
        old, new = (file.oid if file else no_blob for file in (before, after))
        run: list[str] = []
        for edit in self.edits:
            if run or edit.after == new:
                run.append(edit.commit)
                if edit.before == old or (before is None and edit.is_new_name):
                    return run
        return []

    def _is_mentioned_in(self, document: str) -> bool:
        """Tell whether a document names the path. A bare word such as `test` does not count."""
        file = self.decisions.snapshot.tree.file(document)
        if not file or not file.is_regular or not re.search("[./]", self.path):
            return False
        ((_, content),) = self.repo.store.blobs([file.oid])
        whole = rb"(?<![\w.-])(?<!\w/)" + re.escape(as_bytes(self.path)) + rb"(?!\.?[\w/-])"
        return isinstance(content, bytes) and re.search(whole, content) is not None
