"""Run an import, and get the approval that it needs once the policy has an approver."""

from dataclasses import dataclass, replace
from pathlib import Path

from git_agent.decisions import approvals, requests
from git_agent.decisions.ask_and_sign import ask_and_sign
from git_agent.errors import Refused
from git_agent.git.target import TipMoved
from git_agent.importer.import_draft import ImportDraft, recover
from git_agent.importer.origin import Origin
from git_agent.importer.plan import ImportPlan, plan
from git_agent.importer.summary import Summary
from git_agent.records import codec, gate_subject, layout
from git_agent.records.decision import Decision
from git_agent.records.import_manifest import ImportManifest
from git_agent.setup.initialize import blank_policy, first_draft
from git_agent.text import command, counted
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session
from git_agent.write.sheet import Present
from git_agent.write.signer import Signer


@dataclass(frozen=True)
class ApprovalOptions:
    """How the import gets its approval. With neither a key nor a request, one must exist."""

    present: Present
    key_file: Path | None = None
    request: bool = False
    id: str | None = None


def preview(session: Session, path: Path) -> tuple[Summary, Outcome]:
    draft = _open(session)
    origin = Origin(session.repo, path, draft.after)
    summary = plan(draft, origin).summary
    try:
        origin.require_writable()
    except Refused as obstacle:
        origin.notices += [obstacle.cause, *obstacle.hints]
    return summary, Outcome(None, notices=origin.notices)


def import_folder(
    session: Session, path: Path, options: ApprovalOptions
) -> tuple[Summary, Outcome]:
    """Import a folder. Reading and signing take long, so only the commit holds the lock."""
    with session.target.locked():
        recover(session.repo)
    draft = _open(session)
    origin = Origin(session.repo, path, draft.after)
    origin.require_writable()
    planned = plan(draft, origin)
    if planned.manifest is None:
        return planned.summary, Outcome(None)
    unanswered = _gain_approval(session, draft, planned, options, path)
    with session.target.locked():
        if session.target.tip() != draft.tip:
            raise TipMoved
        if unanswered:
            return planned.summary, _commit_request(draft, unanswered)
        return planned.summary, _commit(draft, origin, planned)


def _open(session: Session) -> Draft:
    if not session.repo.snapshot(session.target.tip()).is_initialized:
        return first_draft(session, blank_policy())
    with session.change() as draft:
        return draft


def _gain_approval(
    session: Session, draft: Draft, planned: ImportPlan, options: ApprovalOptions, path: Path
) -> Decision | None:
    """Add an approval to the draft or, failing that, return the decision that asks for one."""
    manifest, policy = planned.manifest, draft.authority.policy
    assert manifest is not None
    if not policy.needs_signatures:
        Signer.find(session, policy, options.key_file)  # which refuses a key
        if options.request:
            raise Refused("the policy lists no approver to ask", "import without --request")
        return None
    gate = gate_subject.import_of(manifest.digest)
    if approvals.use_if_approved(draft, gate):
        return None
    asked = requests.Request(_question(planned.summary), "approval", gate, id=options.id)
    if options.key_file:
        signed = ask_and_sign(session, asked, options.key_file, options.present, _shown(manifest))
        return None if signed.enter(draft) else signed.decision
    if options.request:
        return approvals.ask_once(draft, asked)
    statuses = (approvals.status_in(draft, one) for one in draft.before.decisions_about(gate))
    reasons = "; ".join(filter(None, (one.why_not_proceed() for one in statuses)))
    raise Refused(
        f"an import needs an approver's signature, and {reasons or 'this one has none'}",
        f"an approver runs: {command('import', str(path), '--sign-with', 'KEY')}",
        f"or ask for it: {command('import', str(path), '--request')}",
    )


def _question(summary: Summary) -> str:
    return f"Import {summary.totals} from {summary.source}?"


def _shown(manifest: ImportManifest) -> dict[str, str]:
    return {layout.path_of(manifest): codec.dump(manifest).decode()}


def _commit_request(draft: Draft, decision: Decision) -> Outcome:
    approve = command("approve", decision.id, "--key", "FILE")
    draft.notices.append(f"nothing is imported until an approver runs {approve}; then import again")
    return requests.commit_question(draft, decision)


def _commit(draft: Draft, origin: Origin, planned: ImportPlan) -> Outcome:
    approval = {path: draft.after.file(path) for path in draft.before.changed_paths(draft.after)}
    landing = ImportDraft.of(draft, planned.after.with_files(approval), planned.in_the_way)
    summary = planned.summary
    size = counted(len(summary.converted), "record") if summary.converted else summary.totals
    outcome = landing.commit(f"import: take in {size}", f"{summary.totals} from {summary.source}")
    notices = [*outcome.notices, *origin.notices]
    if not draft.before.is_initialized:
        notices.append("this also set the project up; git agent init installs the hooks")
    return replace(outcome, notices=notices)
