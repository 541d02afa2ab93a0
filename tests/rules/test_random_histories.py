"""Random histories in memory, checked against support/oracle.py. To explore:

HISTORIES=0:2000 pytest tests/rules/test_random_histories.py
"""

import os
from collections import Counter

from support.adversary import Adversary
from support.history import History
from support.honest_team import HonestTeam

SEEDS = range(*map(int, os.environ.get("HISTORIES", "0:60").split(":")))

# Each history keeps to one theme, so that an attack of several pushes has a chance to come about.
# A theme is the honest team's stories, the first of them always told, and the adversary's moves.
THEMES = [
    (
        "review finish finish reopen change_code change_script complete complete lower",
        "edit_a_state weaken change_code gut_the_script claim_a_pass claim_completion copy_a_file "
        "pass_on_an_old_review",
    ),
    (
        "lower lower lower change_policy revoke answer",
        "spend spend spend drop_a_verdict enrol run_a_command copy_a_file",
    ),
    (
        "ask ask ask answer disagree dismiss expire",
        "close_a_waitpoint close_a_waitpoint supersede supersede drop_a_verdict give_up "
        "run_a_command run_the_clock_ahead",
    ),
    (
        "stop lift lift finish answer dismiss complete",
        "claim_a_pass claim_completion close_a_waitpoint supersede edit_a_state drop_a_file "
        "run_a_command",
    ),
]
EVERYTHING = tuple(map(" ".join, zip(*THEMES, strict=True)))


def play(seed):
    history = History(seed)
    team, adversary = HonestTeam(history), Adversary(history)
    stories, moves = map(str.split, [*THEMES, EVERYTHING][seed % 5])
    team.tell("plan")
    if stories[0] != "ask" or history.random.random() < 0.5:
        team.tell("activate")
    for story in [stories[0], *history.random.choices(stories, k=3)]:
        history.pass_time()
        team.tell(story)
        for _ in range(3):
            adversary.attack(moves)
    return history.seen


def test_no_commitment_is_lowered_without_a_signature_and_no_honest_work_is_refused():
    seen = Counter()
    for seed in SEEDS:
        try:
            seen += play(seed)
        except Exception as failure:
            failure.add_note(f"to repeat this: HISTORIES={seed}:{seed + 1}")
            raise

    print(dict(seen))
    assert seen["pushes that lower"] or len(SEEDS) == 1
    assert seen["pushes taken"] or len(SEEDS) == 1
