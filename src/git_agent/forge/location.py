"""Find the forge that hosts the project, and the token that is meant for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from git_agent.errors import BadUsage, CannotRun
from git_agent.git.default_branch import remote_of
from git_agent.git.repository import Repository

TOKEN_VARIABLE = "GIT_AGENT_TOKEN"
KIND_SETTING = "agent.forge"
API_SETTING = "agent.forgeApi"
_API_PATHS = {"gitea": "/api/v1", "github": "/api/v3", "gitlab": "/api/v4"}
_TOKENS = {
    "gitea": ("FORGEJO_TOKEN", "GITEA_TOKEN"),
    "github": ("GH_TOKEN", "GITHUB_TOKEN"),
    "gitlab": ("GITLAB_TOKEN",),
}
_PUBLIC = {
    "github.com": ("github", "https://api.github.com"),
    "gitlab.com": ("gitlab", "https://gitlab.com/api/v4"),
}


@dataclass(frozen=True)
class Location:
    kind: str
    """One of gitea, github and gitlab. Forgejo has Gitea's API."""
    api: str
    project: str
    """OWNER/NAME, or GitLab's number for it."""
    token: str | None = field(repr=False)

    @property
    def is_public(self) -> bool:
        """Whether it is a service that lets no project install a push hook."""
        return (self.kind, self.api) in _PUBLIC.values()

    @property
    def path(self) -> str:
        """The project's path below the API."""
        if self.kind == "gitlab":
            return f"projects/{quote(self.project, safe='')}"
        return f"repos/{quote(self.project)}"


def locate(repo: Repository) -> Location | None:
    """Return the forge that this clone's settings name, or the CI job's, or a public one."""
    variables = repo.git.environment
    site, project = _split(repo.setting(f"remote.{remote_of(repo)}.url") or "")
    if kind := _configured_kind(repo):
        public = _PUBLIC.get(urlsplit(site).hostname or "")
        if kind == "gitea":  # It may be served below a path.
            *prefix, owner, name = ["", "", *project.split("/")]
            site, project = "/".join([site, *filter(None, prefix)]), f"{owner}/{name}"
        api = repo.setting(API_SETTING) or (public[1] if public else site + _API_PATHS[kind])
        if not site:
            cause = f"{KIND_SETTING} is set, and the remote's URL names no host"
            raise CannotRun(cause, "git remote set-url origin URL")
        root = urlsplit(api).path.removesuffix(_API_PATHS[kind]).strip("/")
        project = project.removeprefix(f"{root}/") if kind == "gitlab" else project
        names = (TOKEN_VARIABLE, *(_TOKENS[kind] if public else ()))
        return Location(kind, api.rstrip("/"), project, _token(variables, *names))
    if in_ci := _of_a_job(variables):
        return in_ci
    if public := _PUBLIC.get(urlsplit(site).hostname or ""):
        # Our own variable may hold a token for another host, so it needs the setting.
        return Location(*public, project, _token(variables, *_TOKENS[public[0]]))
    return None


def no_token(location: Location | None) -> CannotRun:
    """Return the error that says how to name the forge and give a token."""
    kind = location.kind if location else "KIND"
    cause = f"there is no token for {location.api}" if location else "no forge is known here"
    kinds = [] if location else ["KIND is gitea (also for Forgejo), github or gitlab"]
    return CannotRun(cause, f"git config {KIND_SETTING} {kind}, and set {TOKEN_VARIABLE}", *kinds)


def _configured_kind(repo: Repository) -> str | None:
    kind = (repo.setting(KIND_SETTING) or "").lower().replace("forgejo", "gitea")
    if kind and kind not in _API_PATHS:
        raise BadUsage(f"{KIND_SETTING} is {kind}", "set it to gitea, forgejo, github or gitlab")
    return kind or None


def _of_a_job(variables: Mapping[str, str]) -> Location | None:
    if (api := variables.get("CI_API_V4_URL")) and (project := variables.get("CI_PROJECT_ID")):
        token = _token(variables, TOKEN_VARIABLE, *_TOKENS["gitlab"])
        return Location("gitlab", api.rstrip("/"), project, token)
    api, project = (
        variables.get("GITHUB_API_URL", "").rstrip("/"),
        variables.get("GITHUB_REPOSITORY"),
    )
    if not (api and project):
        return None
    # Gitea's and Forgejo's runners set GitHub's variables.
    kind = "gitea" if api.endswith(_API_PATHS["gitea"]) else "github"
    token = _token(variables, TOKEN_VARIABLE, *_TOKENS[kind], "GITHUB_TOKEN")
    return Location(kind, api, project, token)


def _token(variables: Mapping[str, str], *names: str) -> str | None:
    for name in names:
        if token := variables.get(name, "").strip():
            if not re.fullmatch("[!-~]+", token):
                raise BadUsage(f"{name} holds a character that no token has", "set it again")
            return token
    return None


def _split(url: str) -> tuple[str, str]:
    """Return the web address of a remote's host, with no credential, and the path on it."""
    if scp := re.fullmatch(r"(?:[^@/]+@)?([^:/]+):(?!//)(.*)", url):
        site, path = f"https://{scp[1]}", scp[2]
    elif web := re.fullmatch(r"(https?://)(?:[^/]*@)?([^/]+)(/.*)", url):
        site, path = web[1] + web[2], web[3]
    elif ssh := re.fullmatch(r"(?:ssh|git)://(?:[^/]*@)?([^/:]+)(?::\d+)?(/.*)", url):
        site, path = f"https://{ssh[1]}", ssh[2]
    else:
        return "", ""
    return site, path.strip("/").removesuffix(".git")
