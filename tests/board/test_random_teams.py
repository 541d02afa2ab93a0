"""Seeded histories of racing clones, lost pushes and a hostile writer."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from git_agent.board.publishing import Sharing, add_votes, change_board
from support.board import (
    BOARD,
    HostileWriter,
    board_of,
    claim,
    opened,
    post_vote,
    question,
    question_in,
    vote,
)

pytest_plugins = ["support.guarded"]

# Each file in the server's folder `faults` spoils one push.
_HOOKS = {
    "pre-receive": "rm faults/refuse 2>/dev/null && exit 1; exit 0",
    "reference-transaction": '[ "$1" = committed ] && rm faults/hang-up && kill -9 $PPID; exit 0',
}


@pytest.mark.parametrize("seed", range(2))
def test_no_vote_is_lost_and_no_milestone_is_won_twice(repo, ana, tmp_path, seed):
    dice, server = random.Random(seed), repo.clone(tmp_path / "server.git", "--bare")
    for name, text in _HOOKS.items():
        server.write(f"hooks/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)
    clones = [server.clone(tmp_path / f"clone-{n}") for n in range(3)]
    hostile, signed = HostileWriter(server), set()

    def act(clone, number, no):
        def take(draft):
            is_free = draft.board.claim("M-x", f"MS-{number:03}") is None
            draft.put(*[claim(number, clone.path.name)] * is_free)
            return is_free

        if no:
            add_votes(opened(clone), [no], Sharing.PUBLISH)
            return False
        outcome = change_board(opened(clone), take, Sharing.PUBLISH)
        return outcome.value and outcome.is_shared

    for number in range(1, 4):
        noes = [None, None, vote(ana, "reject", question(f"D-{number}"))]
        signed.add(noes[2].signature)
        dice.shuffle(noes)
        fault = server.write(f"faults/{dice.choice(['refuse', 'hang-up'])}", "")
        with ThreadPoolExecutor(len(clones)) as pool:
            assert sum(pool.map(act, clones, [number] * len(clones), noes)) == 1
        assert not fault.exists()
        dice.choice(
            [
                lambda: hostile.commit(hostile.tree()),
                lambda: hostile.write({"noes": b"junk"}),
                lambda: server.git("update-ref", BOARD, hostile.commit(hostile.tree(), "")),
                lambda: server.git("update-ref", "-d", BOARD),
            ]
        )()

    for clone in clones:
        assert change_board(opened(clone), lambda _: None, Sharing.PUBLISH).is_shared
    assert {one.signature for one in board_of(server).noes()} == signed


@pytest.mark.parametrize("seed", range(2))
def test_no_history_of_the_board_opens_a_gate_that_is_shut(guarded, tmp_path, seed):
    """The model: a gate is open from its approval until its use or its revocation."""
    dice, server, ids = random.Random(seed), guarded.server, ["D-1", "D-2", "D-3"]
    for id in ids:
        guarded.request(id, "--action", "destructive", "--resource", id)
    guarded.push("main")
    for name, text in _HOOKS.items():
        server.write(f"hooks/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)
    jobs = [server.clone(tmp_path / f"job-{n}") for n in range(2)]
    hostile, is_open = HostileWriter(server), dict.fromkeys(ids, False)

    def consume(job, id):
        gate = ("--action", "destructive", "--resource", id)
        return job.agent("gate", "check", *gate, "--consume", code=None).code

    def tamper(id):
        asked, name = question_in(guarded, id), guarded.ana.name
        forged = vote(guarded.eve, dice.choice(["approve", "revoke"]), asked, approver=name)
        redacted = forged.evolve(statement=forged.statement.evolve(redacted_from="0" * 64))
        hostile.post(forged, redacted)
        dice.choice(
            [
                lambda: hostile.commit(hostile.tree()),
                lambda: hostile.write({"uses": b"junk"}),
                lambda: server.git("update-ref", BOARD, hostile.commit(hostile.tree(), "")),
                lambda: server.git("update-ref", "-d", BOARD),
            ]
        )()
        # A rewind is mended by any clone that has read what was lost.
        for clone in (guarded, *jobs):
            assert change_board(opened(clone), lambda _: None, Sharing.PUBLISH).is_shared

    for id, fate in zip(ids, dice.sample(["none", "approved", "revoked"], 3), strict=True):
        if fate != "none":
            post_vote(guarded, id, guarded.ana, once=True)
        if fate == "revoked":
            post_vote(guarded, id, guarded.bo, "revoke")
        is_open[id] = fate == "approved"
    for id in dice.sample(ids * 2, 6):
        tamper(id)
        fault = server.write(f"faults/{dice.choice(['refuse', 'hang-up'])}", "")
        with ThreadPoolExecutor(len(jobs)) as pool:
            codes = list(pool.map(consume, jobs, [id] * len(jobs)))
        fault.unlink(missing_ok=True)
        assert codes.count(0) == is_open[id] and set(codes) <= {0, 1, 3}
        is_open[id] = False
