"""Read the reasoning of an imported ADR from the document itself."""

from git_agent.git.repository import Repository
from git_agent.history.digest_lookup import find_proposal
from git_agent.importer.adr import Adr
from git_agent.importer.adr_reasoning import SectionText
from git_agent.records import codec, gate_subject
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import Scheme
from git_agent.records.snapshot import Snapshot


def adr_sections(repo: Repository, snapshot: Snapshot, decision: Decision) -> list[SectionText]:
    """Return the sections of the version that was imported, or none if this is no ADR."""
    proposal = gate_subject.name_and_version(decision.gate, Scheme.PROPOSAL)
    if not proposal or decision.id not in snapshot.imported:
        return []
    path, digest = proposal
    file = find_proposal(repo, snapshot, path, digest)
    try:
        adr = Adr.parse(path, codec.decode(repo.blob_cache.read(file))) if file else None
    except codec.Unreadable:
        return []
    return [one for one in adr.passages if one.text] if adr else []
