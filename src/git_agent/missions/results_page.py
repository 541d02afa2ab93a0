"""Write a milestone's results on its page.

Each goes in above one marked line, away from where people write, and replaces nothing.
"""

from git_agent.records import layout, markdown
from git_agent.records.contract import Assertion
from git_agent.records.evidence import Result
from git_agent.records.mission import Milestone
from git_agent.write.draft import Draft

_MARK = "<!-- git agent adds each pass and failure above this line -->"
_NOTES = "\n## Notes\n"
SECTION = f"## Results\n\n{_MARK}"


def add_result(draft: Draft, mission_id: str, milestone: Milestone) -> None:
    """Add the milestone's state and evidence, unless a person has uncommitted edits in the page."""
    path = layout.milestone_page(mission_id, milestone.id)
    file = draft.after.file(path)
    if file and not file.is_regular:
        return
    if draft.target.uncommitted([path]):
        draft.notices.append(f"{path} is being edited, so the result is not written there")
        return
    evidence = draft.after.evidence(mission_id, milestone.id)
    assertions = draft.after.contract(mission_id).section(milestone.id).assertions
    heading = f"**{milestone.status}** at {draft.now} by {markdown.inline(draft.actor)}"
    rows = "\n".join(_row(one, evidence.latest(one)) for one in assertions)
    entry = "\n\n".join(filter(None, [heading, rows]))
    draft.edit_page(path, lambda page: _with_section(page).replace(_MARK, f"{entry}\n\n{_MARK}", 1))


def _with_section(page: str) -> str:
    if _MARK in page:
        return page
    above, notes, below = page.partition(_NOTES)
    return f"{above}\n{SECTION}\n{notes}{below}"


def _row(assertion: Assertion, result: Result | None) -> str:
    name = f"- {assertion.id} ({markdown.inline(assertion.text)})"
    if result is None:
        return f"{name}: no evidence"
    how = (
        markdown.code_span(result.command)
        if result.command
        else markdown.inline(result.attestation or "")
    )
    by = markdown.inline(result.by)
    return f"{name}: {result.outcome}, {how}, by {by} on code {result.code[:12]}"
