"""Judge commits by replaying history. Hooks and gates use this view, which has no cache."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache

from git_agent.git.commits import Commit, commit_ids, walk
from git_agent.git.default_branch import default_branch, published_tip
from git_agent.git.repository import Repository
from git_agent.history import overruling_merges, policy_history
from git_agent.history.backports import PublishedVersions
from git_agent.history.parallel_replay import Replayed, replaying
from git_agent.history.replay import JudgedCommit, Replay
from git_agent.history.state import State
from git_agent.history.view import Records, View
from git_agent.names import ALLOW_POLICY_KEY
from git_agent.records import layout
from git_agent.records.snapshot import Snapshot
from git_agent.records.trailers import Declaration
from git_agent.rules.checker import check
from git_agent.rules.finding import Finding, Restore
from git_agent.rules.governing_policy import Administrator, GoverningPolicy, Past
from git_agent.rules.renamed_default import Rename
from git_agent.rules.rule import Scope
from git_agent.text import command


class Auditor(View):
    """A view that replays history.

    Commits on the default branch are judged by the policy of their time, and others by today's.

    Nothing here reads a cache.
    """

    def __init__(
        self,
        repo: Repository,
        trunk: str | None,
        *,
        guards_enrolment: bool = False,
        used_by_pushes: Iterable[tuple[str, str]] = (),
        rename: Rename | None = None,
    ):
        self.repo = repo
        self.rename = rename
        self._trunk = trunk
        self._allowed = Administrator(frozenset(repo.settings(ALLOW_POLICY_KEY)))
        self._settings = self._allowed._replace(
            guards_enrolment=guards_enrolment,
            used_by_pushes=frozenset(used_by_pushes),
        )
        self._states: dict[str, State] = {}
        self._always_legal: list[str] = []
        self._policies: dict[str, Snapshot] = {}
        self.policy_commits = cache(self._find_policy_commits)
        self._walk = lru_cache(1)(lambda tips, known: list(walk(repo.git, tips, known)))
        self.before_init = cache(lambda tip: policy_history.before_init(repo, [tip]))

    @classmethod
    def of(cls, repo: Repository) -> "Auditor":
        branch = default_branch(repo)
        return cls(repo, branch.tip if branch else None)

    @property
    def trunk(self) -> str | None:
        return self._trunk

    def with_trunk(self, tip: str | None) -> "Auditor":
        """Return a view in which this commit is the default branch, as after a push."""
        return Auditor(self.repo, tip)

    @cached_property
    def trunk_authority(self) -> GoverningPolicy | None:
        """The default branch's policy, or None until that lists an approver."""
        snapshot = self._with_legal_policy(self.trunk) if self.trunk else None
        authority = self._govern(snapshot, snapshot) if snapshot else None
        return authority if authority and authority.trunk else None

    @cached_property
    def protected_head(self) -> str | None:
        """The remote's tip of the checked-out branch, if the policy protects that."""
        authority = self.trunk_authority
        ref = self.repo.head_ref() if authority else None
        if not ref or not authority or not authority.policy.protections(ref):
            return None
        return published_tip(self.repo, ref.removeprefix("refs/heads/"))

    @cached_property
    def prevailing(self) -> str | None:
        """The tip whose records a merge here must keep, since the server would refuse otherwise."""
        return self.protected_head or self.landed_tip

    def authority_over(self, tip: str) -> GoverningPolicy:
        """Return the policy for a commit on top of this one, without a full replay."""
        return self.trunk_authority or self._govern(None, self._with_legal_policy(tip))

    def at(self, commit: str) -> Records:
        """Return the records from all of history, which a shallow clone lacks."""
        self.repo.require_history()
        return super().at(commit)

    def replayed(self, commit: str) -> State:
        return self.state(commit)

    def past(self) -> Past:
        return self._past

    def state(self, tip: str) -> State:
        """Return a commit's state, by replaying everything since `init`."""
        if tip in self._states:
            return self._states[tip]
        # Branches share most of their history, and what was legal all along needs no second look.
        replayed = self._replay_since(tip, self._always_legal) if self._always_legal else None
        if not (replayed and replayed.was_always_legal):
            replayed = self._replay_since_init(tip)
        if replayed.was_always_legal and replayed.state.legal.is_initialized:
            self._always_legal.append(tip)
        unrepaired = list(map(_as_committed, replayed.state.unrepaired))
        self._states[tip] = replayed.state._replace(unrepaired=unrepaired)
        return self._states[tip]

    def since_init(self, tip: str) -> set[str]:
        """Return the commits that `state` judges."""
        return {commit.oid for commit in self._walk((tip,), tuple(self.before_init(tip)))}

    def brought(self, tip: str, known: Sequence[str]) -> list[Finding]:
        """Return the unrepaired illegal changes of the commits between `known` and the tip."""
        if tip in known:
            return []
        commits = list(walk(self.repo.git, [tip], known))
        findings = [] if self.looks_legal(commits) else list(self.state(tip).unrepaired)
        if self.trunk and any(len(commit.parents) > 1 for commit in commits):
            findings += overruling_merges.overruled(self.repo, self.trunk, tip, self._as_one_step)
        new = {commit.oid for commit in commits}
        return [finding for finding in findings if finding.commit in new]

    def overruled(self, tip: str) -> list[Finding]:
        """Return the conflicts that a merge settled against the prevailing branch."""
        if not self.prevailing:
            return []
        return list(overruling_merges.overruled(self.repo, self.prevailing, tip, self._as_one_step))

    def trial(self, commit: Commit) -> JudgedCommit:
        """Judge a commit that is about to be made, from its parents' legal state."""
        (judged,) = Replay(self.repo, self._off_trunk).run([commit])
        if judged.state.unrepaired:
            (judged,) = deque(self.replay([commit.oid], self.before_init(commit.oid)), maxlen=1)
        if len(commit.parents) < 2:
            return judged
        unrepaired = [*judged.state.unrepaired, *self.overruled(commit.oid)]
        return judged._replace(state=judged.state._replace(unrepaired=unrepaired))

    def looks_legal(self, commits: Sequence[Commit]) -> bool:
        """Tell whether these commits are legal, judged without earlier history.

        True is final. False may be a repair, and only a full replay can tell.
        """
        replay = Replay(self.repo, self._off_trunk)
        return not any(judged.state.unrepaired for judged in replay.run(commits))

    def replay(self, tips: Sequence[str], known: Sequence[str]) -> Iterator[JudgedCommit]:
        replay, commits = self._to_replay(tips, known)
        return replay.run(commits)

    def _to_replay(self, tips: Sequence[str], known: Sequence[str]) -> tuple[Replay, list[Commit]]:
        commits = self._walk(tuple(tips), tuple(known))
        unpublished = set(commit_ids(self.repo.git, tips, [*known, *filter(None, [self.trunk])]))

        def authority_of(commit: str, own: Snapshot) -> GoverningPolicy:
            return (self._off_trunk if commit in unpublished else self._on_trunk)(commit, own)

        def is_published(commit: Commit, finding: Finding, after: Snapshot) -> bool:
            return commit.oid in unpublished and self.is_backport(finding, commit.parents, after)

        return Replay(self.repo, authority_of, is_published), commits

    def is_backport(self, finding: Finding, parents: Sequence[str], after: Snapshot) -> bool:
        """Tell whether the finding is about a version that was judged on the default branch."""
        is_about_a_version = finding.rule.scope in (Scope.STATE, Scope.STEP)
        return is_about_a_version and self._published.excuses(finding, parents, after)

    @property
    def own_history(self) -> Replay:
        """A replay that judges each commit by the policy of its time, and so can be cached."""
        return Replay(self.repo, self._on_trunk)

    def _replay_since_init(self, tip: str) -> Replayed:
        """Replay from the latest `init`, while git searches the rest of history for an earlier one.

        That search may take as long as the replay, and hardly ever finds anything.
        """
        recent = () if self.repo.is_shallow else self.policy_commits(tip)
        if not recent:
            return self._replay_since(tip, self.before_init(tip))
        from concurrent.futures import ThreadPoolExecutor

        replay, commits = self._to_replay([tip], recent[0].parents)
        with replaying(replay, commits) as finish, ThreadPoolExecutor(1) as pool:
            search = pool.submit(self.before_init, tip)
            replayed = finish()
        start = search.result()
        return replayed if start == recent[0].parents else self._replay_since(tip, start)

    def _replay_since(self, tip: str, known: Sequence[str]) -> Replayed:
        replay, commits = self._to_replay([tip], known)
        if not commits:
            return Replayed(State.assumed_legal(self.repo.snapshot(tip)), True)
        with replaying(replay, commits) as finish:
            return finish()

    def _as_one_step(self, old: str, new: str) -> list[Finding]:
        """Judge the change between two commits as one, and return what the replay missed."""

        def judge(before: Snapshot, after: Snapshot) -> list[Finding]:
            return check([before], after, Declaration(), self.authority_over(old)).findings

        before = self.repo.snapshot(old)
        if not before.is_initialized or not judge(before, self.repo.snapshot(new)):
            return []
        state = self.state(new)
        at_fault = {one.path for one in state.unrepaired}
        return [f for f in judge(self.state(old).legal, state.legal) if f.path not in at_fault]

    def _govern(self, published: Snapshot | None, own: Snapshot) -> GoverningPolicy:
        chosen = super()._govern(published, own)
        if not (self.rename and chosen.trunk):
            return chosen
        return replace(chosen, policy=self.rename.applied_to(chosen.policy))

    def _administrator(self) -> Administrator:
        return self._settings

    @cached_property
    def _past(self) -> Past:
        return policy_history.past_of(
            self.repo, self.policy_commits(self.trunk) if self.trunk else []
        )

    def _on_trunk(self, _: str, own: Snapshot) -> GoverningPolicy:
        return GoverningPolicy.of(own, self._allowed)

    def _off_trunk(self, _: str, own: Snapshot) -> GoverningPolicy:
        return self.trunk_authority or self._govern(None, own)

    @cached_property
    def _published(self) -> PublishedVersions:
        return PublishedVersions(self.repo, self._replay_own(self.trunk) if self.trunk else ())

    def _replay_own(self, tip: str) -> Iterator[JudgedCommit]:
        commits = walk(self.repo.git, [tip], self.before_init(tip))
        return self.own_history.run(list(commits))

    def _with_legal_policy(self, tip: str) -> Snapshot:
        if tip not in self._policies:
            self._policies[tip] = self._find_legal_policy(tip)
        return self._policies[tip]

    def _find_policy_commits(self, tip: str) -> list[Commit]:
        is_set_up = self.repo.snapshot(tip).is_initialized
        return (
            policy_history.recent_policy_commits if is_set_up else policy_history.policy_commits
        )(self.repo, [tip])

    def _find_legal_policy(self, tip: str) -> Snapshot:
        """Return a snapshot that holds the tip's last legal policy.

        Judging only the commits that changed the policy is enough, if all of them are legal.
        """
        snapshot = self.repo.snapshot(tip)
        if any(map(_breaks_the_policy, self.own_history.run(self.policy_commits(tip)))):
            for judged in self._replay_own(tip):
                snapshot = judged.state.legal
        return snapshot


def _as_committed(finding: Finding) -> Finding:
    """Advise `repair` in place of `git restore`, which cannot undo a committed edit."""
    if not isinstance(finding.fix, Restore):
        return finding
    return replace(finding, fix=command("repair") + finding.fix.then)


def _breaks_the_policy(judged: JudgedCommit) -> bool:
    return any(
        finding.path == layout.POLICY and finding.rule.scope is not Scope.MESSAGE
        for finding in judged.state.unrepaired
    )
