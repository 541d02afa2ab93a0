"""Take a verdict to a branch, to the board, or to both."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import click

from git_agent.board.publishing import Sharing
from git_agent.board.remote import latest_board
from git_agent.decisions import revocation, verdicts, voting
from git_agent.decisions.verdicts import Ballot
from git_agent.errors import AgentError, Refused
from git_agent.git.repository import Repository
from git_agent.records.vote import Vote
from git_agent.write.draft import Outcome
from git_agent.write.session import Session, Write


@dataclass
class Delivery:
    """One verdict on its way."""

    repo: Repository
    push: bool
    is_signed_here: bool
    """A vote that comes from a file goes to the board only after a branch has accepted it."""
    vote: Vote | None = None
    shared: Outcome | None = None

    def to_the_board(self, ballot: Ballot) -> Outcome:
        if (vote := ballot.vote) is None:
            cause = "the policy lists an approver, so this takes a signature, and no key is given"
            raise Refused(cause, verdicts.GIVE_A_KEY)
        return self._share(vote)

    def to_a_branch(
        self, actor: str | None, branch: str | None, id: str, sign: Callable[[Session], Ballot]
    ) -> Outcome:
        def prepare(session: Session) -> Write:
            ballot = sign(session)
            self.vote = ballot.vote
            if self.vote and self.push and self.is_signed_here:
                self.shared = self._share(self.vote)  # First, since the branch may be locked.
            cast = revocation.cast if ballot.answer.verdict == "revoke" else verdicts.cast
            return lambda session: cast(session, ballot)

        try:
            outcome = write_on_branch(self.repo, actor, branch, id, prepare, push=self.push)
        except AgentError as error:
            if not (self.shared and self.shared.details["shared"]):
                raise
            notice = f"the vote is on the board and counts, but is not on the branch: {error.cause}"
            return replace(self.shared, notices=[*self.shared.notices, notice])
        if self.vote and not self.shared and (self.push or latest_board(self.repo).exists):
            self.shared = self._share(self.vote)
        more = self.shared.notices if self.shared else ()
        return replace(outcome, notices=[*outcome.notices, *more])

    def _share(self, vote: Vote) -> Outcome:
        return voting.share(self.repo, vote, Sharing.PUBLISH if self.push else Sharing.IF_PUBLISHED)


def write_on_branch(
    repo: Repository,
    actor: str | None,
    branch: str | None,
    decision: str,
    prepare: Callable[[Session], Write],
    *,
    push: bool,
) -> Outcome:
    """Make a verdict's commit on a branch, or on this one, here or on its remote."""
    if push:
        return _push(repo, actor, branch, decision, prepare)
    session = _session(repo, actor, branch)
    return prepare(session)(session)


def _session(repo: Repository, actor: str | None, branch: str | None) -> Session:
    if branch is None:
        return Session(repo, actor)
    from git_agent.git.branches import branch_named, local_target

    return Session(repo, actor, local_target(repo, branch_named(repo, branch)))


def _push(
    repo: Repository,
    actor: str | None,
    branch: str | None,
    decision: str,
    prepare: Callable[[Session], Write],
) -> Outcome:
    from git_agent.git.branches import branch_named
    from git_agent.write.publisher import Publisher

    name = branch or repo.head_ref()
    if name is None:
        raise click.UsageError("HEAD is detached, so --push needs --branch")
    return Publisher(repo, actor, branch_named(repo, name), decision).publish(prepare)
