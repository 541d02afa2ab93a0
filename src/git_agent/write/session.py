"""The context of a command that writes: its actor, its view of the project, and its branch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from git_agent.git.actor import ACTOR_VARIABLE, actor_in, running_agent
from git_agent.git.checkout import Checkout
from git_agent.git.repository import Repository
from git_agent.git.target import Target
from git_agent.history.project import ProjectView
from git_agent.history.state import State
from git_agent.history.view import Records
from git_agent.records import layout
from git_agent.rules.decision import SELF_APPROVAL
from git_agent.rules.finding import Finding, Illegal
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.text import command
from git_agent.write import catch_up
from git_agent.write.draft import Draft, Outcome


class Session:
    def __init__(
        self,
        repo: Repository,
        actor: str | None = None,
        target: Target | None = None,
        *,
        view: ProjectView | None = None,
        has_passkey: bool = False,
    ) -> None:
        self.repo = repo
        self.target = target or Checkout(repo)
        self.view = view or ProjectView(repo)
        self._named_actor = actor
        self.has_passkey = has_passkey
        """Whether the actor signs in a browser. No key on this machine is then used."""

    @cached_property
    def actor(self) -> str:
        return actor_in(self.repo, self._named_actor)

    @property
    def agent(self) -> str | None:
        """The agent that runs this command, whichever name it acts under."""
        return running_agent(self._named_actor)

    def require_person(self, decision_id: str) -> None:
        """Refuse an agent's verdict by name."""
        if self.agent:
            cause = f"{self.agent} is an agent, and only a person gives a verdict"
            fix = f"tell a person, and wait for the answer: {command('wait', decision_id)}"
            path = layout.decision(decision_id)
            raise Illegal(
                "nothing was written",
                [Finding(SELF_APPROVAL, path, cause, fix, decision_id)],
                f"a person who types in an agent's terminal sets {ACTOR_VARIABLE} to their address",
            )

    def read(self) -> Records:
        """Return the present records without the lock, for slow work such as signing."""
        _, state, authority = self._present()
        return Records(self.view.counted(state.legal, authority), authority)

    @contextmanager
    def change(self) -> Iterator[Draft]:
        with self.target.locked():
            present = self._present()
            draft = Draft(self.view, self.target, *present, self.actor)
            draft.assume(catch_up.due_steps(draft))
            yield draft

    def _present(self) -> tuple[str, State, GoverningPolicy]:
        self.view, tip = self.view.refreshed(), self.target.tip()
        state = self.view.state(tip)
        assert tip is not None
        return tip, state, self.view.authority(tip)


Write = Callable[[Session], Outcome]
"""A commit that is ready to be made, and can be made again on a newer tip."""
