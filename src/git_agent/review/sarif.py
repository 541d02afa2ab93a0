"""SARIF 2.1.0, as GitHub's code scanning needs it."""

from importlib.metadata import version
from urllib.parse import quote

from git_agent.git.changed_lines import Span
from git_agent.review import wording
from git_agent.review.annotations import Annotation, level_of
from git_agent.review.review import Review
from git_agent.rules.rule import Rule

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"error": "error", "warning": "warning", "notice": "note"}
_RESULTS_KEPT = 5_000
_RELATED_KEPT = 100
# In a message, braces mark a placeholder. In plain text, brackets mark a link.
_BRACES = {"{": "{{", "}": "}}"}
_MARKDOWN = str.maketrans(_BRACES)
_PLAIN = str.maketrans(_BRACES | {"\\": "\\\\", "[": "\\[", "]": "\\]"})


def render(review: Review) -> list[str]:
    kept, rest = review.annotations[:_RESULTS_KEPT], review.annotations[_RESULTS_KEPT:]
    rules = list(dict.fromkeys(one.finding.rule for one in kept))
    driver = {"name": "git agent", "version": version("git-agent"), "rules": [*map(_rule, rules)]}
    cut = {"level": "warning", "message": {"text": f"Left out: {wording.tally(rest)}."}}
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {"executionSuccessful": True, "toolExecutionNotifications": [cut] if rest else []}
        ],
        "results": [_result(one, rules.index(one.finding.rule)) for one in kept],
    }
    return wording.as_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, object]:
    explanation = f"{rule.summary} This rule {rule.scope.value}."
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": explanation},
        "help": {"text": f"{explanation} Run git agent review in a clone to see it again."},
        "defaultConfiguration": {"level": _LEVELS[level_of(rule)]},
    }


def _result(annotation: Annotation, rule_index: int) -> dict[str, object]:
    first, *others = (_location(annotation.path, s) for s in annotation.spans[:_RELATED_KEPT])
    return {
        "ruleId": annotation.finding.rule.id,
        "ruleIndex": rule_index,
        "level": _LEVELS[annotation.level],
        "message": {
            "text": wording.message(annotation).translate(_PLAIN),
            "markdown": wording.markdown_message(annotation).translate(_MARKDOWN),
        },
        "locations": [first],
        "relatedLocations": [{"id": id, **one} for id, one in enumerate(others, 1)],
        # The only key that code scanning reads.
        "partialFingerprints": {"primaryLocationLineHash": annotation.fingerprint},
    }


def _location(path: str, span: Span) -> dict[str, object]:
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(path, errors="surrogateescape")},
            "region": {"startLine": span.first, "endLine": span.last},
        }
    }
