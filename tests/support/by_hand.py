"""Editing records as a person does, and committing them past the commit hook's own code."""

import os

from git_agent.gates import commit_hook
from git_agent.git.process import Git
from git_agent.git.repository import Repository
from git_agent.rules.finding import Illegal

TIME = "2026-03-01T09:30:00Z"


def decision(id):
    return f".agent/decisions/{id}.json"


def waitpoint(id):
    return f".agent/waitpoints/{id}.json"


def mission(id="M-x"):
    return f".agent/missions/{id}/mission.json"


def contract(id="M-x"):
    return f".agent/missions/{id}/validation-contract.json"


def evidence(number=1, id="M-x"):
    return f".agent/missions/{id}/milestones/MS-{number:03}.json"


def edit_milestone(repo, number, id="M-x", **changes):
    record = repo.read_json(mission(id))
    record["milestones"][number - 1].update(changes)
    repo.write_json(mission(id), record)


def edit_section(repo, number, id="M-x", **changes):
    record = repo.read_json(contract(id))
    record["milestones"][number - 1].update(changes)
    repo.write_json(contract(id), record)


def edit_assertion(repo, number, **changes):
    """The first assertion of a milestone of M-x."""
    first, *rest = repo.read_json(contract())["milestones"][number - 1]["assertions"]
    edit_section(repo, number, assertions=[{**first, **changes}, *rest])


def findings(repo, message="chore: edit by hand"):
    """Why the hook refuses the work tree or, if it does not, nothing and a commit.

    The hook's function is called in this process, which spares half a second a case.
    """
    repo.git("add", "--all")
    file = repo.write(".git/COMMIT_EDITMSG", f"{message}\n")
    opened = Repository(Git(repo.path, dict(os.environ)))
    try:
        commit_hook.complete(opened, file)
    except Illegal as refusal:
        return list(refusal.findings)
    finally:
        opened.store.close()
    repo.git("commit", "--quiet", "--no-verify", "--allow-empty", "--file", file)
    return []


def broken_rules(repo, message="chore: edit by hand"):
    return {finding.rule.id for finding in findings(repo, message)}
