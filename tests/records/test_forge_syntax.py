import pytest

from git_agent.records import trailers
from git_agent.records.lifecycle import DECISION, Step

TRIGGERS = [
    *("fix #12", "Closes owner/repo#3", "resolves https://example.com/o/r/issues/7", "GH-12", "!5"),
    *("Fixes PROJ-7", "https://example.com/o/r/-/merge_requests/2", "@ana", "@org/team"),
    *("[skip ci]", "[CI SKIP]", "[no ci]", "[actions skip]", "[skip-ci]", "***NO_CI***"),
    *("skip-checks: true", "Co-authored-by: Bo <bo@example.com>"),
]


@pytest.mark.parametrize("words", TRIGGERS)
def test_no_part_of_a_message_acts_on_a_forge_and_trailers_read_back(words):
    step = Step(DECISION, "D-GH-12", "open", "approved", rf"{words} #\1")
    body = f"{words}\n{'x' * 69} {words}"
    message = trailers.compose(f"chore: {words} now", [body], [trailers.trailer(step)])

    assert words not in message and "GH-12" not in message
    assert trailers.parse(message).steps == (step,)


def test_ordinary_words_stay_as_typed():
    words = "ana@example.com asks: C# or [maybe] UTF-8? See M-x/MS-001!"
    assert trailers.quote(words) == f"> {words}"
