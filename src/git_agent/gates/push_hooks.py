"""The `pre-receive` and `pre-push` hooks: read git's ref updates, and judge each one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from git_agent.errors import BadUsage, CannotRun
from git_agent.gates import board_guard, default_name
from git_agent.gates.ledger import Ledger, PushUse
from git_agent.gates.push import PushChecker, RefUpdate, Ruling
from git_agent.gates.refusal import enforce
from git_agent.git import config, default_branch
from git_agent.git.commits import commit_ids, walk
from git_agent.git.process import as_bytes, as_text
from git_agent.git.repository import Repository
from git_agent.git.tips import is_a_requests_ref
from git_agent.git.write_objects import has_object
from git_agent.history.auditor import Auditor
from git_agent.names import BOARD_REF, POLICY
from git_agent.rules.ref_names import RefNames
from git_agent.rules.renamed_default import Rename


def before_receive(repo: Repository, stdin: bytes) -> None:
    updates = [RefUpdate(ref, _oid(old), _oid(new)) for old, new, ref in _rows(stdin)]
    if not _has_a_project(repo, updates):
        return
    tips = _tips_as_expected(repo, updates)
    if not (updates := _besides_the_board(repo, updates)):
        return
    tips_after = tips | {one.ref: one.new for one in updates}
    branches = {r: tip for r, tip in tips_after.items() if tip and r.startswith("refs/heads/")}
    default = default_branch.among(repo, branches)
    ledger = Ledger(repo)
    checker = PushChecker.on_server(repo, ledger.settle(tips))
    if repo.is_shallow:
        _refuse_records(repo, [checker.auditor.trunk, *(one.new for one in updates)])
    if rename := checker.auditor.rename or (default and Rename(default.ref)):
        default_name.note(repo, rename)
    rulings = _judge(checker, updates, default.ref if default else None, tips, is_server=True)
    # Against the winner of a race, a legal push would seem to delete its records.
    _tips_as_expected(repo, updates)
    enforce(checker.auditor, rulings)
    for ruling in rulings:
        for id in ruling.uses_up:
            ledger.note(PushUse(id, ruling.update.ref, ruling.update.new))


def _has_a_project(repo: Repository, updates: Sequence[RefUpdate]) -> bool:
    """Tell whether any commit, here or pushed, has a policy. A hook may serve a whole server."""
    if repo.snapshot(repo.head()).is_initialized:
        return True
    pushed = [one.new for one in updates if one.new]
    return bool(commit_ids(repo.git, pushed, [], "--all", "--full-history", "-1", "--", POLICY))


def _tips_as_expected(repo: Repository, updates: Sequence[RefUpdate]) -> dict[str, str]:
    """Return the server's refs, or refuse a push that another has overtaken."""
    tips = {ref: oid for ref, oid, _ in repo.ref_rows()}
    # Git compares the pusher's idea of the old tip with the real one only after this hook.
    if moved := [one.ref for one in updates if tips.get(one.ref) != one.old]:
        raise CannotRun(f"{moved[0]} moved during the push", "git fetch, and push again")
    return tips


def before_push(repo: Repository, remote: str, stdin: bytes) -> None:
    """Judge a push by what was last fetched. The server's own hook has the last word."""
    updates = [RefUpdate(ref, _oid(old), _oid(new)) for *_, new, ref, old in _rows(stdin)]
    if not (updates := _besides_the_board(repo, updates)):
        return
    remote, project = _remote_named(repo, remote), default_branch.remote_of(repo)
    known = [*_fetched(repo, remote).values(), *(one.old for one in updates if one.old)]
    if remote != project and (published := _fetched(repo, project)):
        # A fork or a mirror: the project's policy counts, and its gates guard the project alone.
        auditor = Auditor.of(repo)
        own = [one for one in updates if not _is_another_projects(auditor, one)]
        enforce(auditor, _as_side_branches(auditor, [*known, *published.values()], own))
        return
    name, _ = default_branch.name_and_tips(repo, remote)
    default_refs = [f"refs/heads/{name}"] if name else []
    tips = _fetched(repo, remote) | {one.ref: one.old for one in updates}
    trunk = tips.get(default_refs[0]) if name else None
    if trunk and not repo.find_commit(trunk):
        if repo.snapshot(repo.head()).is_initialized:
            cause = f"{name} has commits on the remote that are not here, and may hold records"
            raise CannotRun(cause, "git pull --rebase, and push again")
        return
    checker = PushChecker(Auditor(repo, trunk), default_refs, known, datetime.now(UTC))
    present = [ref for ref, tip in tips.items() if tip]
    rulings = _judge(checker, updates, next(iter(default_refs), None), present)
    for ref, old, _ in (one.update for one in rulings if one.findings):
        if old and not has_object(repo, old):
            cause = f"{ref} has commits on the remote that are not here, and may hold records"
            raise CannotRun(cause, "git pull --rebase, and push again")
    enforce(checker.auditor, rulings)


def _is_another_projects(auditor: Auditor, update: RefUpdate) -> bool:
    """Tell whether a ref has another project's records, as `git subtree push` sends them."""
    repo = auditor.repo
    tips = (auditor.trunk, update.new and repo.find_commit(update.new))
    own, pushed = (repo.snapshot(tip).policy for tip in tips)
    return bool(own and pushed and own.project != pushed.project)


def _besides_the_board(repo: Repository, updates: Sequence[RefUpdate]) -> list[RefUpdate]:
    """Refuse a push that rewinds or deletes the board, and return its other updates."""
    for one in updates:
        if one.ref == BOARD_REF:
            ruling = Ruling(one, board_guard.check_update(repo, one.old, one.new))
            enforce(Auditor(repo, None), [ruling])
    return [one for one in updates if one.ref != BOARD_REF]


def _judge(
    checker: PushChecker,
    updates: Sequence[RefUpdate],
    default_ref: str | None,
    present: Iterable[str],
    *,
    is_server: bool = False,
) -> list[Ruling]:
    """Judge each ref by its name, and then by what it brings.

    A server lets a pull request open whatever it holds. Its commits are judged when they merge.
    """
    names = _names_after(checker, updates, default_ref, present)
    misnamed, others = [], []
    for one in updates:
        if names and one.new and (findings := list(names.check(one.ref, is_new=not one.old))):
            misnamed.append(Ruling(one, findings))
        elif is_server and is_a_requests_ref(checker.aliases.get(one.ref, one.ref)):
            continue
        elif one.new or one.ref in checker.aliases or not (names and names.reserved(one.ref)):
            others.append(one)
    return misnamed + _judge_contents(checker, others, default_ref)


def _names_after(
    checker: PushChecker,
    updates: Sequence[RefUpdate],
    default_ref: str | None,
    present: Iterable[str],
) -> RefNames | None:
    """Return None in a project with no approver, where any name will do."""
    auditor = checker.auditor
    if not auditor.trunk:
        auditor = auditor.with_trunk(next((u.new for u in updates if u.ref == default_ref), None))
    default_ref = next(iter(checker.default_refs), default_ref)
    if not (default_ref and auditor.trunk_authority):
        return None
    # A deleted ref still counts, since a push need not succeed as a whole.
    refs = {*present, *(one.ref for one in updates if one.new)}
    return RefNames(auditor.trunk_authority.policy, default_ref, sorted(refs))


def _judge_contents(
    checker: PushChecker, updates: Sequence[RefUpdate], default_ref: str | None
) -> list[Ruling]:
    """Judge each ref's commits. If the push creates the default branch, that governs the rest."""
    founding = next((one for one in updates if one.ref == default_ref), None)
    if checker.auditor.trunk or not founding or not founding.new:
        side = [one for one in updates if one.ref != default_ref]
        known = _with_legal_tips(checker.auditor, checker.known, side)
        return list(map(replace(checker, known=known).judge, updates))
    auditor = checker.auditor.with_trunk(founding.new)
    others = _as_side_branches(auditor, [founding.new, *checker.known], updates)
    return [replace(checker, known=[]).judge(founding), *others]


def _as_side_branches(
    auditor: Auditor, known: Sequence[str], updates: Sequence[RefUpdate]
) -> list[Ruling]:
    known = _with_legal_tips(auditor, known, updates)
    commits = ((one, one.new and auditor.repo.find_commit(one.new)) for one in updates)
    return [Ruling(one, auditor.brought(commit, known)) for one, commit in commits if commit]


def _with_legal_tips(
    auditor: Auditor, known: Sequence[str], updates: Sequence[RefUpdate]
) -> Sequence[str]:
    """Add the pushed tips to `known` if one walk finds them all legal.

    A walk for each of 300 old tags takes 40 s.
    """
    if len(updates) < 2:
        return known
    repo = auditor.repo
    tips = list(filter(None, (repo.find_commit(one.new) for one in updates if one.new)))
    return [*known, *tips] if auditor.looks_legal(list(walk(repo.git, tips, known))) else known


def _refuse_records(repo: Repository, tips: Sequence[str | None]) -> None:
    """Refuse records on a shallow server, where the oldest commit would pass for legal."""
    commits = (repo.find_commit(tip) for tip in tips if tip)
    if any(repo.snapshot(commit).is_initialized for commit in commits):
        raise CannotRun(
            "the server is shallow or accepts shallow pushes, so it cannot see all of history",
            "git fetch --unshallow, and push again",
            "on the server: git config receive.shallowUpdate false",
        )


def _remote_named(repo: Repository, name_or_url: str) -> str:
    if name_or_url in repo.remotes():
        return name_or_url
    return config.remotes_by_url(repo).get(name_or_url.rstrip("/"), name_or_url)


def _fetched(repo: Repository, remote: str) -> dict[str, str]:
    """Return the remote's branches as last fetched, under the names that it gives them."""
    space = f"refs/remotes/{remote}/"
    tips = {f"refs/heads/{ref.removeprefix(space)}": tip for ref, tip in repo.refs(space).items()}
    return {ref: tip for ref, tip in tips.items() if ref != BOARD_REF}


def _rows(stdin: bytes) -> list[list[str]]:
    return [line.split(" ") for line in as_text(stdin).split("\n") if line]


def _oid(text: str) -> str | None:
    return text if text.strip("0") else None


def push_line(repo: Repository, variables: Mapping[str, str]) -> tuple[str, bytes]:
    """Return the remote, and the line that git would have given a pre-push hook."""
    try:
        remote = variables["PRE_COMMIT_REMOTE_NAME"]
        local, ref = variables["PRE_COMMIT_LOCAL_BRANCH"], variables["PRE_COMMIT_REMOTE_BRANCH"]
    except KeyError:
        cause = "pre-commit names no push here; it does so only when git push runs it"
        raise BadUsage(cause, "to check this branch: git agent verify") from None
    # TO_REF is unset when the push has a root commit, and FROM_REF may be a mere fork point.
    new = variables.get("PRE_COMMIT_TO_REF") or repo.commit(local)
    old = repo.find_commit(f"refs/remotes/{remote}/{ref.removeprefix('refs/heads/')}")
    return remote, as_bytes(f"{local} {new} {ref} {old or '0' * len(new)}\n")
