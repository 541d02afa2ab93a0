"""Random work, checked against support/model.py.

Even seeds work in a signed project. To explore:

    SEEDS=100:120 pytest tests/scenarios/test_against_a_model.py
"""

import os

import pytest

from support.simulation import BRANCHES, Simulation

SEEDS = range(*map(int, os.environ.get("SEEDS", "1:3").split(":")))
WORK = {"switch": 4, "create": 2, "command": 9, "legal_edit": 1, "illegal_edit": 2}
JOINS = ["merge", "rebase", "squash"] * 2


@pytest.mark.parametrize("seed", SEEDS)
def test_commands_hooks_verify_and_the_server_agree_with_the_model(request, repo, ana, seed):
    key = None if seed % 2 else ana
    if key:
        request.getfixturevalue("signed")
    request.getfixturevalue("server")
    repo.agent("hooks", "install")
    team = Simulation(repo, seed, key)
    work = [action for action, times in WORK.items() for _ in range(times)]

    for join in team.random.sample(JOINS, len(JOINS)):
        for action in [*team.random.sample(work, len(work) // 2), join]:
            getattr(team, action)()

    if key:
        team.attack()
    for name in BRANCHES:
        repo.agent("verify", name)
    assert team.seen["command"] and all(team.seen[join] for join in JOINS), team.seen
