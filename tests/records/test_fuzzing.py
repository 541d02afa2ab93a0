"""Whatever bytes a parser is given, it answers with a value or with a cause and a line."""

import io
import json
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from git_agent import text
from git_agent.errors import Refused
from git_agent.missions.planning import read_plan
from git_agent.records import codec, layout, trailers
from git_agent.records.blob_cache import parse_file
from git_agent.records.lifecycle import DECISION, Step
from git_agent.records.policy import Policy
from support import by_hand
from support.samples import PLAN, PLAN_TOML, as_file

ROUNDS = 400
PIECES = [
    *(bytes([byte]) for byte in b"\"'\\{}[],:=.#\n\r\0\xff 9-"),
    *(b'"""', b"\\ud800", b"\xef\xbb\xbf", b"1e999", b"9" * 5000, b"NaN", b"null", "İ".encode()),
]
VALUES = [
    None,
    True,
    -1,
    2,
    1.5,
    10**30,
    "",
    " ",
    "\0",
    "\ud800",
    "../x",
    "MS-001",
    "0001-01-01T00:00+23:59",
    [],
    [[]],
    [{}],
    {},
    {"İ": 1},
    {"": {}},
]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def spliced(content, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(content))
        content = content[:at] + chance.choice(PIECES) + content[at + chance.choice([0, 1, 9]) :]
    return content


def with_one_value_replaced(data, chance):
    if not (data and isinstance(data, dict | list)) or chance.random() < 0.15:
        return chance.choice(VALUES)
    key = chance.choice(list(data) if isinstance(data, dict) else range(len(data)))
    data[key] = with_one_value_replaced(data[key], chance)
    return data


def damaged(name, content):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        yield spliced(content, chance)
        if name.endswith(".json"):
            yield json.dumps(with_one_value_replaced(json.loads(content), chance)).encode()


def test_a_damaged_record_or_policy_is_read_faithfully_or_refused(signed):
    signed.mission(assertions=["It ships"])
    signed.ask("D-1")
    signed.agent("waitpoint", "create", "--decision", "D-1", "--id", "WP-1")
    signed.finish("M-x/MS-001")
    records = [by_hand.decision("D-1"), by_hand.waitpoint("WP-1"), by_hand.mission()]
    for path in [*records, by_hand.contract(), by_hand.evidence(), layout.POLICY]:
        for content in damaged(path, (signed.path / path).read_bytes()):
            try:
                model = parse_file(path, content)
            except codec.Unreadable as problem:
                assert problem.cause and 1 <= problem.line <= content.count(b"\n") + 1
            else:
                assert isinstance(model, Policy) or parse_file(path, codec.dump(model)) == model


@pytest.mark.parametrize("name, content", [("p.json", as_file(PLAN)), ("p.toml", PLAN_TOML)])
def test_a_damaged_plan_is_whole_or_refused(name, content):
    for variant in damaged(name, content.encode()):
        with suppress(Refused):
            plan = read_plan(name, io.BytesIO(variant))
            assert all(set(plan.dependencies(one)) <= set(plan.by_id) for one in plan.milestones)


WORDS = [
    "Agent-Decision:",
    "agent-miſſion :",
    "Agent-Retract: ",
    "a" * 40,
    "commit ",
    " D-1 open -> approved by x",
    "\n",
    "\r",
    "\x0b",
    "\x85",
    "\u2028",
    "* ",
    "# ",
    "\x1b[2J",
    " " * 70,
]
messages = st.lists(st.sampled_from(WORDS) | st.text(max_size=5), max_size=12).map("".join)


@seeded
@given(messages)
def test_whatever_trailers_are_read_can_be_written_and_read_again(message):
    steps = trailers.parse(message).steps
    again = trailers.parse("\n".join(map(trailers.trailer, steps)))
    assert [(s.id, s.source, s.target) for s in again.steps] == [
        (s.id, s.source, s.target) for s in steps
    ]


@seeded
@given(messages)
def test_quoted_text_adds_no_trailer_and_no_control_character(words):
    step = Step(DECISION, "D-1", "new", "open", "agent:builder")
    message = trailers.compose("chore(decision): request D-1", [words], [trailers.trailer(step)])
    assert trailers.parse(message) == trailers.Declaration((step,))
    assert text.printable(message) == message
    assert all(line.startswith(">") for line in message.splitlines()[2:-2])
