"""Write the CI pipelines that run `review` on a forge, in place of a push hook."""

import json
import re
import textwrap
from dataclasses import dataclass
from importlib.resources import files
from pathlib import PurePosixPath
from posixpath import normpath
from typing import NamedTuple

from git_agent.errors import BadUsage, Refused
from git_agent.git.default_branch import default_branch, published_tip
from git_agent.git.process import as_text
from git_agent.records.tree import File
from git_agent.text import command, one_line
from git_agent.write.draft import Draft

_GITLAB_ROOT = ".gitlab-ci.yml"
_GITLAB_JOBS = ".gitlab/git-agent.yml"


class _Forge(NamedTuple):
    templates: dict[str, str]
    source_variable: str
    settings: tuple[str, ...]
    """The forge settings that make the check binding. No commit can set them."""


FORGES = {
    "github": _Forge(
        {
            ".github/workflows/git-agent-review.yml": "github-review.yml",
            ".github/workflows/git-agent-contracts.yml": "github-contracts.yml",
        },
        "${{ vars.GIT_AGENT_SOURCE }}",
        (
            "in a ruleset for {branch} with an empty bypass list, require a pull request, block "
            "force pushes and restrict deletions",
            "require the status checks `review into refs/heads/{branch}` and `contracts`, from "
            "GitHub Actions",
            "require branches to be up to date before merging, or require a merge queue",
            "give agents no permission to write workflows, checks or commit statuses, since any "
            "workflow can report a check of that name; an organisation can also require "
            "git-agent-review.yml itself, by the rule `Require workflows to pass before merging`",
        ),
    ),
    "gitlab": _Forge(
        {_GITLAB_JOBS: "gitlab.yml", _GITLAB_ROOT: "gitlab-root.yml"},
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
        ),
    ),
}


@dataclass(frozen=True)
class Pipeline:
    forge: str
    source: str | None = None
    """What pip installs. With none, the jobs read a variable, and fail while that is unset."""

    def __post_init__(self) -> None:
        if self.source is not None:
            _require_usable(self.source)

    def add_to(self, draft: Draft) -> None:
        for path, template in FORGES[self.forge].templates.items():
            file = draft.repo.blob_cache.add(self._filled(template).encode())
            if not _is_taken(draft, path):
                draft.code[path] = file
            elif path == _GITLAB_ROOT:
                draft.notices += _how_to_include(draft)
            elif draft.before.tree.file(path) != file:
                cause = f"{path} exists already, and a pipeline is never overwritten"
                raise Refused(cause, "to get a new one, remove it and commit that first")
        draft.notices += self._instructions(draft)

    def _filled(self, template: str) -> str:
        folder = files(__package__) / "templates"
        install = (folder / "install.sh").read_text(encoding="utf-8").rstrip()
        text = (folder / template).read_text(encoding="utf-8")
        text = re.sub(r"( +)@INSTALL@", lambda found: textwrap.indent(install, found[1]), text)
        source = self.source and json.dumps(self.source, ensure_ascii=False)
        return text.replace("@SOURCE@", source or FORGES[self.forge].source_variable)

    def _instructions(self, draft: Draft) -> list[str]:
        trunk, policy = default_branch(draft.repo), draft.after.policy
        branch = (
            trunk.name if trunk else (draft.repo.head_ref() or "main").removeprefix("refs/heads/")
        )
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
                "enrol the first approver before that, or afterwards set the CI variable "
                "GIT_AGENT_ALLOW_POLICY to the OLD..NEW that the review prints"
            )
        heading = f"get this commit onto {branch}; the check binds once the repository is set so:"
        numbered = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
        return [*_how_to_get_approved(draft, branch), heading, *numbered]


def _how_to_get_approved(draft: Draft, branch: str) -> list[str]:
    """Return the steps that take the commit through the gate, if the published policy has one."""
    policy = draft.repo.snapshot(published_tip(draft.repo)).policy
    if not (policy and policy.gated(f"refs/heads/{branch}", list(draft.code))):
        return []
    ask = command("decision", "request", "Add the pipeline?", "--merge-into", branch)
    approve = command("decision", "approve", "ID", "--key", "FILE")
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


def _how_to_include(draft: Draft) -> list[str]:
    file = draft.before.tree.file(_GITLAB_ROOT)
    lines = (
        as_text(draft.repo.blob_cache.read(file)).splitlines() if file and file.is_regular else []
    )
    if any(_GITLAB_JOBS in line.partition("#")[0] for line in lines):
        return []
    entry = f"`- local: {_GITLAB_JOBS}`"
    return [f"{_GITLAB_ROOT} is left as it is; the jobs run once you add {entry} under `include:`"]
