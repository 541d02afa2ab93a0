"""Take a branch as far towards the default branch as it can go without waiting.

Nothing is remembered between runs. Each reads where things stand from the branch and the board.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from git_agent.board.board import Board
from git_agent.board.draft import BoardDraft
from git_agent.board.entries import Comment
from git_agent.board.publishing import Sharing, change_board
from git_agent.decisions import ask, comments
from git_agent.decisions.questions import advancement
from git_agent.decisions.watch import WaitResult
from git_agent.errors import CannotRun, Refused
from git_agent.git import index, transfer
from git_agent.git.refs import tips_with_head
from git_agent.git.target import TipMoved
from git_agent.merge.update_branch import update_branch
from git_agent.missions import milestones, validation
from git_agent.missions.checks import Check
from git_agent.missions.claims import Claims, milestone_in
from git_agent.missions.present_code import fork_point
from git_agent.missions.runner import Runner
from git_agent.names import BOARD_REF
from git_agent.records import layout
from git_agent.records.evidence import Code, Result
from git_agent.records.mission import Mission, qualified
from git_agent.records.secret_guard import require_no_secret
from git_agent.submit.branches import NEW_BRANCH, Destination, Locked, Topic
from git_agent.submit.milestone import BranchMilestone, find_work
from git_agent.submit.questions import Overtaken, Questions
from git_agent.text import listed
from git_agent.write.catch_up import catch_up
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session

_ATTEMPTS = 20


@dataclass(frozen=True)
class Standing:
    """What a branch has, and still lacks, of other people's answers."""

    answers: Sequence[WaitResult] = ()
    reviews: Sequence[Check] = ()

    @property
    def refusal(self) -> WaitResult | None:
        return next((one for one in self.answers if one.outcome not in ("open", "approved")), None)

    @property
    def open_ids(self) -> list[str]:
        return [one.decision.id for one in self.answers if one.outcome == "open"]

    @property
    def is_clear(self) -> bool:
        return not (self.refusal or self.open_ids or self.reviews)


@dataclass(frozen=True)
class SubmitResult:
    outcome: str
    """One of landed, ready, pull_request and open, or how `wait` would name a no."""
    destination: Destination
    milestone: str | None = None
    standing: Standing = field(default_factory=Standing)


@dataclass
class Submission:
    session: Session
    typed: str | None
    message: str
    lands: bool
    runner: Runner
    on_commit: Callable[[Outcome], None]
    tell: Callable[[str], None]

    def __post_init__(self) -> None:
        self.repo, self.topic = self.session.repo, Topic(self.session)
        self.is_shared = False
        self._seen: dict[str, str] = {}
        self._results: dict[Code, list[Result]] = {}
        self._left_by_checks: set[str] = set()

    def advance(self) -> SubmitResult:
        """Take every step that is due, and start over when a branch moves meanwhile."""
        for _ in range(_ATTEMPTS):
            try:
                return self._attempt()
            except TipMoved:
                continue
        raise CannotRun(
            f"someone else pushed first, {_ATTEMPTS} times in a row", "run the same line again"
        )

    def has_news(self) -> bool:
        """Return whether the board or this branch has moved since the last attempt began."""
        return self._watched() != self._seen

    def new_comments(self, standing: Standing) -> list[Comment]:
        """Return what others have said about these questions since this worktree last looked."""
        board, project = Board(self.repo), self.session.read().authority.policy.project
        asked = (one.decision for one in standing.answers)
        return [said for one in asked for said in comments.take_new(board, one, project)]

    def _watched(self) -> dict[str, str]:
        refs = BOARD_REF, Board(self.repo).tracking_ref, self.topic.branch.tracking_ref
        return tips_with_head(self.repo, refs)

    def _attempt(self) -> SubmitResult:
        self._require_committed()
        unreachable = self._fetch()
        self._seen = self._watched()
        into, work = Destination(self.repo), find_work(self.session, self.typed)
        if self._has_landed(into, work):
            return self._finish(into, work.id if work else None, Standing())
        self._tell_all(self.topic.take_in_records())
        work, standing = self._survey(into)
        if not standing.refusal:
            standing = self._commit(into, work, standing)
        tip, id = self.repo.commit("HEAD"), work.id if work else None
        if standing.refusal:
            self._publish_questions(standing, is_fetched=not unreachable)
            return SubmitResult(standing.refusal.outcome, into, id, standing)
        if standing.is_clear and self.lands:
            if unreachable and into.remote:
                raise unreachable
            return self._land(Destination(self.repo), tip, id, standing)
        self._publish_branch(tip, is_needed=bool(standing.reviews))
        self._publish_questions(standing, is_fetched=not unreachable)
        return SubmitResult("ready" if standing.is_clear else "open", into, id, standing)

    def _require_committed(self) -> None:
        with self.session.target.locked():
            if changed := sorted(index.status(self.repo, untracked="no")):
                cause = f"there are uncommitted changes in {listed(changed)}"
                raise Refused(cause, "commit or stash them, and run the same line again")
        require_no_secret(self.session.read().snapshot, [("the message", self.message)])

    def _fetch(self) -> transfer.Unreachable | None:
        try:
            self.topic.fetch()
        except transfer.Unreachable as failure:
            return failure
        return None

    def _has_landed(self, into: Destination, work: BranchMilestone | None) -> bool:
        """Return whether the default branch has all of this one, even by a squash or a rebase."""
        repo, head = self.repo, self.repo.commit("HEAD")
        if work and not work.milestone.is_done:
            return False
        base, here, landed = map(repo.snapshot, (repo.merge_base(into.tip, head), head, into.tip))
        if any(landed.tree.file(path) != new for path, _, new in base.code_changes(here)):
            return False
        differing = [p for p in base.changed_paths(here) if landed.file(p) != here.file(p)]
        # Every milestone of a mission writes to these two, so later work changes them again.
        for mission in here.all(Mission) if differing else ():
            ids = [qualified(mission.id, one) for one in mission.by_id]
            own = [id for id in ids if milestone_in(base, id) != milestone_in(here, id)]
            if own and all(milestone_in(landed, id) == milestone_in(here, id) for id in own):
                shared = layout.mission(mission.id), layout.command_log(mission.id)
                old = base.mission(mission.id)
                if old and old.status == mission.status:
                    differing = [path for path in differing if path not in shared]
        return not differing

    def _survey(self, into: Destination) -> tuple[BranchMilestone | None, Standing]:
        """Return where things stand, after a merge of the default branch if one is due."""
        try:
            work, standing = self._look(into)
            # A review holds for the same change on a newer base, unless that has the same files.
            is_due = standing.is_clear or (bool(standing.reviews) and self._overlaps(into))
            if not (self.lands and is_due) or self.repo.is_ancestor(into.tip, "HEAD"):
                return work, standing
        except Overtaken:
            if not self.lands:
                raise
        subject = f"Merge branch '{self.topic.branch.name}'"
        self._tell_all(update_branch(self.session, into.tip, into.label, subject))
        self.tell(f"merged {into.label} at {into.tip[:7]}")
        return self._look(into)

    def _look(self, into: Destination) -> tuple[BranchMilestone | None, Standing]:
        if work := find_work(self.session, self.typed):
            work.require_attested()
        with self.session.change() as draft:
            return work, self._ask(draft, into, work)

    def _overlaps(self, into: Destination) -> bool:
        base, landed = fork_point(self.session), self.repo.snapshot(into.tip)
        changes = base.code_changes(self.repo.snapshot(self.repo.head()))
        return any(landed.tree.file(path) != old for path, old, _ in changes)

    def _ask(self, draft: Draft, into: Destination, work: BranchMilestone | None) -> Standing:
        id, are_signed = work.id if work else None, draft.authority.policy.needs_signatures
        answers = Questions(draft, into, self.topic.branch.name, id, self.message).answers()
        reviews = work.reviews_wanted(self._code(), are_signed=are_signed) if work else []
        return Standing(answers, reviews)

    def _code(self) -> Code:
        here = self.repo.snapshot(self.repo.head())
        is_signed = self.session.read().authority.policy.needs_signatures
        change = fork_point(self.session).change_digest(here) if is_signed else None
        return Code(here.code_digest, change)

    def _commit(self, into: Destination, work: BranchMilestone | None, seen: Standing) -> Standing:
        """Run the checks, and make one commit of all that is due, or none."""
        tip, results = self.repo.head(), self._check(work)
        with self.session.change() as draft:
            if draft.tip != tip:
                raise TipMoved
            draft.folds_due_steps = True
            if seen.is_clear and seen.answers:
                catch_up(draft)
            standing = self._ask(draft, into, work)
            if standing.refusal:
                return standing
            for answer in standing.answers if standing.is_clear else ():
                if answer.decision.gate.action != "merge":  # A merge is spent by landing.
                    draft.mark_used(answer.decision)
            outcome = self._write(draft, work, results, standing)
        self._tell_all(outcome.notices)
        if outcome.commit:
            self.on_commit(outcome)
        return standing

    def _check(self, work: BranchMilestone | None) -> list[Result]:
        """Run the checks that are due, on the committed code and nothing else."""
        code, untracked = self._code(), self._untracked() - self._left_by_checks
        if work and code not in self._results and work.checks_due(code):
            if untracked:
                raise Refused(
                    f"git does not track {listed(sorted(untracked))}, "
                    "so the checks would judge files that will not land",
                    "git add and commit what is part of the work",
                    "list the rest in .gitignore or .git/info/exclude, or remove it",
                )
            self._results[code] = work.run_checks(self.session, self.runner, code)
            self._left_by_checks = self._untracked()
            if changed := sorted(index.status(self.repo, untracked="no")):
                cause = f"{listed(changed)} changed while the checks ran, so they judged other code"
                raise Refused(cause, "commit or undo that, and run the same line again")
        elif untracked:
            self.tell(f"git does not track {listed(sorted(untracked))}, which will not land")
        return self._results.get(code, [])

    def _untracked(self) -> set[str]:
        status = index.status(self.repo, untracked="normal")
        return {path for path, letters in status.items() if letters == "??"}

    def _write(
        self, draft: Draft, work: BranchMilestone | None, results: list[Result], standing: Standing
    ) -> Outcome:
        if work:
            is_unfinished = not work.milestone.is_done
            known = draft.after.evidence(work.mission.id, work.milestone.id).results
            # A repeated check is worth no commit of its own.
            if is_unfinished or draft.before.changed_paths(draft.after):
                new = [one for one in results if one not in known]
                validation.record(draft, work.mission.id, work.milestone.id, new)
            # A reviewed milestone passes last, since a revision would outdate its review.
            if is_unfinished and (standing.is_clear or not work.is_reviewed):
                milestones.move(draft, work.id, "passed", completed_at=draft.now)
                return milestones.commit(draft, work.id, "pass", self.message)
        opened = (one.decision for one in standing.answers if one.outcome == "open")
        if asked := [one for one in opened if draft.before.decision(one.id) != one]:
            subject = f"decision: request {listed([one.id for one in asked])}"
            return draft.commit(subject, asked[0].prompt, about=asked[0].id)
        if work and not standing.is_clear:
            return draft.commit(f"milestone: validate {work.id}", about=work.id)
        return draft.commit("decision: catch up with the board")

    def _publish_branch(self, tip: str, *, is_needed: bool) -> None:
        topic = self.topic
        if is_needed and topic.is_default and topic.has_remote:
            cause = (
                f"this work is on {topic.branch.name}, and a review needs it on a branch of its own"
            )
            raise Refused(cause, NEW_BRANCH)
        if obstacle := topic.push(tip):
            cause = f"{topic.branch.name} was not pushed: {obstacle}"
            if is_needed:
                raise CannotRun(cause, "fix that, and run the same line again")
            self.tell(cause)
        self.is_shared = topic.has_remote and not (obstacle or topic.is_default)

    def _publish_questions(self, standing: Standing, *, is_fetched: bool) -> None:
        for answer in standing.answers:
            if self.session.read().snapshot.decision(answer.decision.id):
                published = ask.publish(self.session, answer.decision.id, is_fetched=is_fetched)
                self.is_shared = published.is_shared
                self._tell_all(published.notices)

    def _land(
        self, into: Destination, tip: str, id: str | None, standing: Standing
    ) -> SubmitResult:
        if not self.repo.is_ancestor(into.tip, tip):
            raise TipMoved
        if self.repo.snapshot(tip).tree.oid != self.repo.snapshot(into.tip).tree.oid:
            into.require_acceptable(tip)
            try:
                into.advance(tip, from_a_fork=self.topic.is_on_a_fork)
            except Locked as refusal:
                self.tell(f"{into.label} refuses a direct push: {refusal}")
                self._publish_branch(tip, is_needed=True)
                self._publish_questions(standing, is_fetched=True)
                return SubmitResult("pull_request", into, id, standing)
        return self._finish(Destination(self.repo), id, standing)

    def _finish(self, into: Destination, id: str | None, standing: Standing) -> SubmitResult:
        """Close the questions and drop the claims that the landing has ended."""
        landed = self.repo.snapshot(into.tip)

        def tidy(board: BoardDraft) -> None:
            Claims.in_draft(board).drop_ended(board)
            for copy in board.board.open_questions():
                settled = landed.decision(copy.decision.id)
                if settled and advancement(settled) > advancement(copy.decision):
                    board.close(copy.question)

        tidied = change_board(self.repo, tidy, Sharing.IF_PUBLISHED, is_fetched=True)
        self._tell_all(tidied.notices)
        self.is_shared = into.remote is not None
        return SubmitResult("landed", into, id, standing)

    def _tell_all(self, notices: Sequence[str]) -> None:
        for notice in notices:
            self.tell(notice)
