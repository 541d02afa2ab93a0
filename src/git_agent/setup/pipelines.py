"""Write the CI pipelines that run `review` on a forge, in place of a push hook."""

import json
import re
import shlex
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import PurePosixPath
from posixpath import dirname, join, normpath
from typing import NamedTuple

from git_agent.errors import BadUsage, Refused
from git_agent.forge.location import TOKEN_VARIABLE
from git_agent.forge.names import GITLAB_JOBS, SCHEDULE, WORKFLOW, WORKFLOW_FOLDERS, context_for
from git_agent.git.default_branch import default_branch, published_tip
from git_agent.git.process import as_text
from git_agent.names import BOARD
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.text import command, one_line
from git_agent.write.draft import Draft, require_committed

_GITLAB_ROOT = ".gitlab-ci.yml"
_CONTRACTS = "git-agent-contracts.yml"
_EDITION = "git agent pipeline, edition 2"
"""In every file that we write. Raise it when users should take the new templates."""
_STATUS = context_for("{branch}")


class _Forge(NamedTuple):
    templates: dict[str, str]
    """By the file's name in the folder of workflows or, for GitLab, its path."""
    source_variable: str
    settings: tuple[str, ...]
    """The forge settings that make the check binding. No commit can set them."""


FORGES = {
    "gitea": _Forge(
        {WORKFLOW: "gitea-review.yml", _CONTRACTS: "gitea-contracts.yml"},
        "${{ vars.GIT_AGENT_SOURCE }}",
        (
            f"in a branch rule for {{branch}}, disable pushing, require the status `{_STATUS}`, "
            "and block merging while a pull request is outdated",
            "also require `git agent contracts / contracts (pull_request)`",
            f"add a branch rule for {BOARD} with pushing enabled",
            f"for pull requests from forks, set the secret {TOKEN_VARIABLE} to the token of an "
            "account that can write, with the scopes write:repository, write:issue and read:user",
            "anyone with write access can set that status, so install the push hook too, or give "
            "agents only read access and let them work from forks",
        ),
    ),
    "github": _Forge(
        {WORKFLOW: "github-review.yml", _CONTRACTS: "github-contracts.yml"},
        "${{ vars.GIT_AGENT_SOURCE }}",
        (
            "in a ruleset for {branch} with an empty bypass list, require a pull request, block "
            "force pushes and restrict deletions",
            f"require the status checks `{_STATUS}` and `contracts`, from GitHub Actions",
            "require branches to be up to date before merging, or require a merge queue",
            f"in a ruleset for {BOARD}, only block force pushes and restrict deletions",
            f"in a public repository, add an Actions policy that allows pull_request_target for "
            f"{WORKFLOW}; until then that run fails, and the other events post the status",
            "give agents no permission to write workflows, checks or commit statuses, since any "
            "workflow can report a check of that name",
        ),
    ),
    "gitlab": _Forge(
        {GITLAB_JOBS: "gitlab.yml", _GITLAB_ROOT: "gitlab-root.yml"},
        "$GIT_AGENT_SOURCE",
        (
            "set the CI/CD configuration file to .gitlab-ci.yml@GROUP/PROJECT:{branch}, so that no "
            "merge request brings its own pipeline",
            "protect {branch}: no one may push or force-push, and only Maintainers may merge; give "
            "agents the Developer role",
            "turn on `Pipelines must succeed`, and leave `Skipped pipelines are considered "
            "successful` off",
            "merge by fast-forward or with semi-linear history, or use merge trains",
            "set `Minimum role to use pipeline variables` to Maintainer or higher, and make every "
            "secret a protected variable",
            f"protect {BOARD}: Developers may push, and no one may force-push",
            f"so that a vote changes the check, set the protected variable {TOKEN_VARIABLE} to an "
            f"access token with the scope `api`, and add a pipeline schedule called `{SCHEDULE}` "
            "for {branch}; keep your other jobs out of scheduled pipelines",
        ),
    ),
}


class Installed(NamedTuple):
    """A file of our pipelines in a commit."""

    path: str
    forge: str
    is_stale: bool
    is_hidden: bool
    """Whether the forge reads another folder of workflows in place of this file's."""
    source: str | None


def installed(snapshot: Snapshot) -> Iterator[Installed]:
    names = (f"{folder}/{name}" for folder in WORKFLOW_FOLDERS for name in (WORKFLOW, _CONTRACTS))
    for path in (*names, GITLAB_JOBS):
        text = _text(snapshot, path)
        if "git agent" not in text:
            continue
        is_giteas = "Gitea" in text or not path.startswith(".github/")
        forge = "gitlab" if path == GITLAB_JOBS else "gitea" if is_giteas else "github"
        is_hidden = forge == "gitea" and dirname(path) != _workflow_folder(snapshot, forge)
        source = re.search(r'^ *GIT_AGENT_FROM: "(.+)"\s*$', text, re.M)
        yield Installed(path, forge, _EDITION not in text, is_hidden, source and source[1])


def _workflow_folder(snapshot: Snapshot, forge: str) -> str:
    """Return the folder that the forge reads. A new one would hide the project's own workflows."""
    if forge != "gitea":
        return ".github/workflows" if forge == "github" else ""
    return next(
        (f for f in WORKFLOW_FOLDERS if snapshot.tree.folder(f).entries), ".gitea/workflows"
    )


@dataclass(frozen=True)
class Pipeline:
    forge: str
    source: str | None = None
    """What pip installs. With none, the jobs read a variable, and fail while that is unset."""
    upgrade: bool = False
    """Whether to replace the files that an earlier `init --ci` wrote."""

    def __post_init__(self) -> None:
        if self.source is not None:
            _require_usable(self.source)

    def add_to(self, draft: Draft) -> None:
        earlier = {one.path: one for one in installed(draft.before)} if self.upgrade else {}
        kept = next((one.source for one in earlier.values() if one.source), None)
        if kept and not self.source:
            advice = "if that is an older git agent, the jobs fail; run this again with --from"
            draft.notices.append(f"the jobs still install {kept}; {advice}")
            replace(self, source=kept).add_to(draft)
            return
        folder, branch = _workflow_folder(draft.before, self.forge), _default_name(draft)
        for name, template in FORGES[self.forge].templates.items():
            path, file = (
                join(folder, name),
                draft.repo.blob_cache.add(self._filled(template, branch)),
            )
            if not _is_taken(draft, path):
                draft.code[path] = file
            elif draft.before.tree.file(path) == file:
                continue
            elif path == _GITLAB_ROOT and not (self.upgrade and _only_includes_ours(draft)):
                draft.notices += _how_to_include(draft)
            elif path in earlier or path == _GITLAB_ROOT:
                require_committed(draft.target, [path])
                draft.code[path] = file
                draft.notices.append(f"put back any steps of your own: git show HEAD -- {path}")
            else:
                cause = f"{path} exists already, and a pipeline is never overwritten"
                upgrade = command("init", "--ci", self.forge, "--upgrade")
                ours = [] if self.upgrade else [f"if git agent wrote it: {upgrade}"]
                raise Refused(cause, *ours, "to get a new one, remove it and commit that first")
        draft.notices += self._instructions(draft)

    def _filled(self, template: str, branch: str) -> bytes:
        folder = files(__package__) / "templates"

        def script(found: re.Match[str]) -> str:
            lines = (folder / f"{found[2].lower()}.sh").read_text(encoding="utf-8").rstrip()
            return textwrap.indent(lines, found[1])

        text = (folder / template).read_text(encoding="utf-8").replace("@EDITION@", _EDITION)
        text = re.sub(r"^( +)@(\w+)@$", script, text, flags=re.M)
        text = text.replace("@BRANCH@", shlex.quote(branch))
        source = self.source and json.dumps(self.source, ensure_ascii=False)
        return text.replace("@SOURCE@", source or FORGES[self.forge].source_variable).encode()

    def _instructions(self, draft: Draft) -> list[str]:
        branch, policy = _default_name(draft), draft.after.policy
        steps = [setting.format(branch=branch) for setting in FORGES[self.forge].settings]
        if self.source is None:
            steps.insert(
                0,
                "set the CI variable GIT_AGENT_SOURCE to a URL or a path that pip can "
                "install git agent from; the jobs fail until then",
            )
        elif ":" not in self.source and not draft.before.tree.find(normpath(self.source)):
            steps.insert(0, f"commit {self.source}, or put it on the runners: the jobs install it")
        if not (policy and policy.needs_signatures):
            steps.append(
                "add the first approver before that, or afterwards set the CI variable "
                "GIT_AGENT_ALLOW_POLICY to the OLD..NEW that the review prints"
            )
        heading = f"get this commit onto {branch}, and then set the forge up to enforce the check:"
        numbered = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
        return [*_how_to_get_approved(draft, branch), heading, *numbered]


def _default_name(draft: Draft) -> str:
    trunk = default_branch(draft.repo)
    return trunk.name if trunk else draft.repo.head_branch() or "main"


def _how_to_get_approved(draft: Draft, branch: str) -> list[str]:
    """Return the steps that take the commit through the gate, if the published policy has one."""
    policy = draft.repo.snapshot(published_tip(draft.repo)).policy
    if not (policy and policy.gated(f"refs/heads/{branch}", list(draft.code))):
        return []
    ask = command("ask", "Add the pipeline?", "--merge-into", branch, "--no-wait")
    approve = command("approve", "ID", "--key", "FILE")
    return [f"CI files are gated on {branch}, so before you push, run {ask} and then {approve}"]


def _require_usable(source: str) -> None:
    example = "give one such as git+https://HOST/TEAM/git-agent@COMMIT, or ./vendor/WHEEL"
    if "/" not in source:
        cause = f"pip would look {source!r} up on PyPI, and git agent is not published there"
        raise BadUsage(cause, example)
    if one_line(source) != source or "$" in source or source.startswith("-"):
        raise BadUsage("a source is one plain URL or path, with no $ in it", example)
    if re.search(r"https?://[^/]*@|://[^/@]*:[^/@]*@", source, re.I):
        cause = "that URL holds a credential, which the commit would publish"
        raise BadUsage(cause, "commit a wheel to the repository, and give its path")


def _is_taken(draft: Draft, path: str) -> bool:
    tree = draft.before.tree
    for folder in map(str, PurePosixPath(path).parents):
        if isinstance(tree.find(folder), File):
            raise Refused(f"{folder} is not a folder, so it cannot hold {path}", "rename it")
    on_disk = draft.repo.require_work_tree() / path
    return tree.find(path) is not None or on_disk.exists() or on_disk.is_symlink()


def _only_includes_ours(draft: Draft) -> bool:
    return _text(draft.before, _GITLAB_ROOT).split() == ["include:", "-", "local:", GITLAB_JOBS]


def _text(snapshot: Snapshot, path: str) -> str:
    file = snapshot.tree.file(path)
    return as_text(snapshot.blob_cache.read(file)) if file and file.is_regular else ""


def _how_to_include(draft: Draft) -> list[str]:
    lines = _text(draft.before, _GITLAB_ROOT).splitlines()
    needs = {
        GITLAB_JOBS: f"`- local: {GITLAB_JOBS}` under `include:`",
        "merge_request_event": 'a rule `if: $CI_PIPELINE_SOURCE == "merge_request_event"`, under '
        "`workflow:` or a job",
    }
    text = "\n".join(line.partition("#")[0] for line in lines)
    missing = (what for word, what in needs.items() if word not in text)
    return [f"{_GITLAB_ROOT} is left as it is; the jobs run once you add {one}" for one in missing]
