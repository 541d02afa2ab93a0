"""An option of the asker's own may mean "do not", so it lifts no stop."""

from datetime import UTC, datetime

import pytest

from git_agent.records import codec, layout
from git_agent.records.gate_subject import resumption
from git_agent.rules import stops
from git_agent.rules.noes import noes_in
from support.memory import ANA, BO, Branch, change, policy_text


def project():
    main = Branch.start(policy=policy_text(ANA, BO))
    milestone = {"title": "Load", "assertions": [{"text": "a", "command": "true"}]}
    main.plan({"id": "M-q", "title": "Q", "milestones": [milestone]})
    return main


def chosen(main, id, option):
    """Return a branch on which Bo approves one option of a decision, as if by hand."""
    branch = main.fork()
    branch.edit(layout.decision(id), options=["approve", "stay stopped"])
    vote = branch.signed_vote(BO, id, "approve", option=option)
    branch.write({layout.path_of(vote): main.repo.blob_cache.add(codec.dump(vote))})
    verdict = {"selected_option": option, "resolved_by": BO.name, "resolved_at": vote.statement.at}
    branch.edit(layout.decision(id), status="approved", **verdict)
    return branch


@pytest.mark.parametrize("way", ["signed", "named"])
@pytest.mark.parametrize(("option", "lifts"), [("approve", True), ("stay stopped", False)])
def test_only_a_plain_approval_lifts_a_stop(way, option, lifts):
    main = project()
    main.actor = ANA.name if way == "named" else main.actor
    main.block("M-q", "D-stop", "WP-1")
    if way == "signed":
        main.vote(ANA, "D-stop", "stop")
    branch = chosen(main, "D-stop", option)
    holding = stops.holding_mission(
        change(main.snapshot, branch.snapshot), "M-q", datetime.now(UTC)
    )
    assert (holding == []) == lifts


@pytest.mark.parametrize(("option", "lifts"), [("approve", True), ("stay stopped", False)])
def test_a_choice_in_another_question_does_not_lift_a_no_on_a_yes_or_no_gate(option, lifts):
    main = project()
    main.ask("D-1", resumption("M-q"))
    main.vote(ANA, "D-1", "reject")
    main.ask("D-2")
    main.edit(layout.decision("D-1"), status="superseded", superseded_by_decision_id="D-2")
    noes = noes_in(*chosen(main, "D-2", option).read())
    (no,) = noes.on_decision("D-1")
    assert noes.is_lifted(no) == lifts
