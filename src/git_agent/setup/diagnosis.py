"""Find what really enforces the gates, and what is missing. Nothing here writes."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from git_agent.errors import AgentError
from git_agent.forge import branch_rules
from git_agent.forge.connect import connect
from git_agent.forge.location import locate
from git_agent.gates import default_name
from git_agent.gates.enforcement import Enforcement, enforcement
from git_agent.git import config, default_branch, ssh_keygen
from git_agent.git.repository import Repository
from git_agent.history.auditor import Auditor
from git_agent.history.view import not_initialized
from git_agent.hooks.status import CLIENT, SERVER, HookStatus, hook_statuses, is_switched_off
from git_agent.names import BOARD
from git_agent.policy import keys
from git_agent.records.public_key import key_identity
from git_agent.setup import pipelines
from git_agent.text import command

if TYPE_CHECKING:
    from git_agent.forge.forge import Forge

_INSTALL_ON_SERVER = ("hooks", "install", "--server")


class SetupCheck(NamedTuple):
    topic: str
    state: Literal["ok", "missing", "unknown"]
    message: str
    fix: str | None = None

    def as_json(self) -> dict[str, object]:
        return self._asdict()


class _Answer(NamedTuple):
    """What the forge said, or why it could not be asked."""

    is_so: bool | None
    why_unknown: str = ""


class Diagnosis:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._default, self._branches = default_branch.as_published(repo)
        tips = filter(None, (self._default and self._default.tip, repo.head()))
        if not (tip := next((one for one in tips if repo.snapshot(one).is_initialized), None)):
            raise not_initialized()
        self._published = repo.snapshot(self._default.tip if self._default else tip)
        self._policy = Auditor(repo, tip).authority_over(tip).policy
        self._hooks = hook_statuses(repo, CLIENT) if repo.work_tree else []
        self._location = locate(repo) if repo.work_tree else None
        self._pipelines = list(pipelines.installed(self._published))

    def gates(self) -> list[Enforcement]:
        hooks = [one.name for one in (*self._hooks, self._push_hook) if one and not one.problem]
        answers = {one.is_so for one in self._required.values()}
        is_required = answers.pop() if len(answers) == 1 else None
        return enforcement(self._published, self._policy, hooks, is_required=is_required)

    def checks(self) -> Iterator[SetupCheck]:
        yield from (_hook_check(one, self._repo, "hooks") for one in self._hooks)
        if self._policy.needs_signatures:
            yield from self._keys()
            yield from self._protections()
            yield from self._door()
            yield from self._board()
        else:
            enrol = command("init", "--approver", "YOUR-ADDRESS", "--new-key")
            yield SetupCheck(
                "policy", "missing", "with no approver, anyone can write a verdict", enrol
            )
        yield from self._templates()

    def _keys(self) -> Iterator[SetupCheck]:
        def owner(public_key: str) -> str | None:
            with suppress(ValueError):
                holder = self._policy.holder_of(key_identity(public_key))
                return holder.name if holder else None
            return None

        files = [*keys.named_keys(self._repo), *sorted((Path.home() / ".ssh").glob("*"))]
        unlocked = {one: ssh_keygen.unlocked_public_key(one) for one in dict.fromkeys(files)}
        found = [
            SetupCheck(
                "key",
                "missing",
                f"{file} has no passphrase, so an agent that can read it can approve as {name}",
                shlex.join(["ssh-keygen", "-p", "-f", str(file)]),
            )
            for file, key in unlocked.items()
            if key and (name := owner(key))
        ]
        found += (
            SetupCheck(
                "key",
                "unknown",
                f"ssh-agent holds the key of {name}; unless it asks first, an agent can sign",
                "ssh-add -c FILE",
            )
            for key in ssh_keygen.keys_in_ssh_agent()
            if not key.startswith("sk-") and (name := owner(key))
        )
        yield from found or [SetupCheck("key", "ok", "no approver's key was found unlocked here")]

    def _protections(self) -> Iterator[SetupCheck]:
        if not self._default:
            return
        rename = default_name.rename_of(self._repo, self._default, self._branches)
        if inherited := rename.inherited(self._policy):
            options = [word for one in inherited for path in one.paths for word in ("--path", path)]
            options = options if all(one.paths for one in inherited) else []
            options += ["--quorum", str(max(one.quorum for one in inherited))]
            fix = command("policy", "protect", self._default.name, *options, "--sign-with", "FILE")
            yield SetupCheck("policy", "missing", f"the default branch was renamed: {rename}", fix)

    def _door(self) -> Iterator[SetupCheck]:
        """Say what stands between a push and each guarded branch."""
        hook, location = self._push_hook, self._location
        if hook and self._server and not (hook.problem and self._pipelines):
            yield _hook_check(hook, self._server, "server")
        elif not self._pipelines and not any(one.is_so for one in self._required.values()):
            url = self._remote_url
            if location and location.is_public:
                message = "no pipeline runs review, and this forge takes no push hook"
                yield SetupCheck(
                    "server", "missing", message, command("init", "--ci", location.kind)
                )
            else:
                message = "no pipeline runs review, and a push hook cannot be seen from a clone"
                message = message if url else "there is no remote, so only client hooks apply"
                fix = f"on the server: {command(*_INSTALL_ON_SERVER)}"
                yield SetupCheck("server", "unknown" if url else "missing", message, fix)
        else:
            yield from map(self._review_check, self._required)

    def _review_check(self, branch: str) -> SetupCheck:
        (is_required, why), location = self._required[branch], self._location
        if is_required:
            return SetupCheck("review", "ok", f"{branch} requires the review")
        if is_required is None or not location:
            message = f"whether {branch} requires the review is unknown: {why}"
            return SetupCheck("review", "unknown", message, _how_to_ask(self._pipelines))
        has_a_rule = bool(self._ask(lambda forge: forge.keeps_history(branch)).is_so)
        fix = branch_rules.to_require_review(location, branch, has_a_rule=has_a_rule)
        return SetupCheck("review", "missing", f"a merge into {branch} can skip the review", fix)

    def _board(self) -> Iterator[SetupCheck]:
        server, location, hook = self._server, self._location, self._push_hook
        danger = f"{BOARD} can be rewound or deleted, which hides a no from new clones"
        if server and hook:
            settings = ("receive.denyNonFastForwards", "receive.denyDeletes")
            if not hook.problem or all(map(server.is_enabled, settings)):
                yield SetupCheck("board", "ok", f"the server refuses to rewind or delete {BOARD}")
            else:
                yield SetupCheck(
                    "board", "missing", danger, _hook_check(hook, server, "server").fix
                )
        elif self._remote_url:
            is_kept, why = self._ask(lambda forge: forge.keeps_history(BOARD))
            if is_kept:
                yield SetupCheck("board", "ok", f"a branch rule keeps {BOARD} whole")
            elif is_kept is None or not location:
                message = f"whether {BOARD} is protected is unknown: {why}"
                yield SetupCheck("board", "unknown", message, _how_to_ask(self._pipelines))
            else:
                yield SetupCheck(
                    "board", "missing", danger, branch_rules.to_protect_the_board(location)
                )

    def _templates(self) -> Iterator[SetupCheck]:
        in_force = {one.forge for one in self._pipelines if not one.is_hidden}
        for one in self._pipelines:
            fix = command("init", "--ci", one.forge, "--upgrade")
            if one.forge not in in_force:
                message = f"{one.path} never runs, since the forge reads another folder"
                yield SetupCheck("pipeline", "missing", message, fix)
            elif one.is_stale and not one.is_hidden:
                yield SetupCheck("pipeline", "missing", f"{one.path} is from an older release", fix)
            elif not one.is_hidden:
                yield SetupCheck("pipeline", "ok", f"{one.path} is up to date")

    @cached_property
    def _required(self) -> dict[str, _Answer]:
        """Whether each guarded branch needs the review."""
        default = self._default.ref if self._default else None
        guarded = (ref for ref in self._branches if ref == default or self._policy.protections(ref))

        def is_required(branch: str) -> _Answer:
            return self._ask(lambda forge: forge.requires_review(branch))

        names = (ref.removeprefix("refs/heads/") for ref in guarded)
        return {name: is_required(name) for name in names}

    def _ask(self, question: Callable[["Forge"], bool]) -> _Answer:
        try:
            return _Answer(question(connect(self._location)))
        except AgentError as error:
            return _Answer(None, error.cause)

    @cached_property
    def _remote_url(self) -> str | None:
        return self._repo.setting(f"remote.{default_branch.remote_of(self._repo)}.url")

    @cached_property
    def _server(self) -> Repository | None:
        """The repository that takes the pushes, if it is this one or on this machine."""
        repo, url = self._repo, self._remote_url
        if not repo.work_tree:
            return repo
        path = repo.work_tree / url.removeprefix("file://") if url else None
        with suppress(AgentError, OSError):
            return Repository(repo.git.elsewhere(path)) if path and path.is_dir() else None
        return None

    @cached_property
    def _push_hook(self) -> HookStatus | None:
        return hook_statuses(self._server, SERVER)[0] if self._server else None


def _hook_check(hook: HookStatus, repo: Repository, topic: str) -> SetupCheck:
    if not hook.problem:
        return SetupCheck(topic, "ok", f"git runs the {hook.name} hook")
    is_server = hook.name in SERVER
    git = shlex.join(["git", "-C", str(repo.git.directory.resolve())] if is_server else ["git"])
    steps = [f"{git} agent hooks install{' --server' * is_server}"]
    if is_switched_off(config.hooks_folder(repo)) or repo.setting("core.hooksPath") == "":
        folder = shlex.quote(str(repo.common_dir / "hooks"))
        steps.insert(0, f"{git} config core.hooksPath {folder}")
    elif hook.problem == "not executable":
        steps.insert(0, shlex.join(["chmod", "+x", str(hook.path)]))
    message = f"git does not run the {hook.name} hook: {hook.problem}"
    return SetupCheck(topic, "missing", message, " && ".join(steps))


def _how_to_ask(installed: list[pipelines.Installed]) -> str:
    kind = installed[0].forge if installed else "KIND"
    return f"GIT_AGENT_TOKEN=TOKEN git -c agent.forge={kind} agent doctor"
