"""Write a review in the formats that CI systems read: GitHub, GitLab, rdjson and SARIF."""

from collections.abc import Iterator
from urllib.parse import quote

from git_agent.git.changed_lines import Span
from git_agent.review import text, wording
from git_agent.review.annotations import LEVELS, Annotation, level_of
from git_agent.review.review import Review
from git_agent.rules.rule import Rule
from git_agent.text import counted, printable

_GITHUB_PER_LEVEL = 10
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_MESSAGE = str.maketrans(_IN_MESSAGE)
_PROPERTY = str.maketrans(_IN_MESSAGE | {":": "%3A", ",": "%2C"})


def github(review: Review) -> Iterator[str]:
    """Yield GitHub's workflow commands.

    A step shows ten of each level and silently drops the rest, so the tenth says how many are left.
    """
    unshown: list[Annotation] = []
    for level in LEVELS:
        annotations = [one for one in review.annotations if one.level == level]
        shown, rest = annotations[:_GITHUB_PER_LEVEL], annotations[_GITHUB_PER_LEVEL:]
        more = f"\nAnd {counted(len(rest), f'more {level}')}, in this step's log." if rest else ""
        yield from (_github_command(one, more if one is shown[-1] else "") for one in shown)
        unshown += rest
    yield from text.annotation_lines(unshown)
    yield text.conclusion(review)


def _github_command(annotation: Annotation, ending: str) -> str:
    properties = {
        "file": printable(annotation.path),
        "line": str(annotation.span.first),
        "endLine": str(annotation.span.last),
        "title": annotation.finding.rule.id,
    }
    listed = ",".join(f"{key}={value.translate(_PROPERTY)}" for key, value in properties.items())
    message = (wording.message(annotation) + ending).translate(_MESSAGE)
    return wording.for_a_log(f"::{annotation.level} {listed}::{message}")


_GITLAB_SEVERITIES = {"error": "blocker", "warning": "minor", "notice": "info"}


def gitlab(review: Review) -> list[str]:
    """Return GitLab's Code Quality report."""
    return wording.as_json([_gitlab_issue(one) for one in review.annotations])


def _gitlab_issue(annotation: Annotation) -> dict[str, object]:
    first, last = annotation.span
    return {
        "description": wording.message(annotation).replace("\n", ". "),
        "check_name": annotation.finding.rule.id,
        "fingerprint": annotation.fingerprint,
        "severity": _GITLAB_SEVERITIES[annotation.level],
        "location": {"path": wording.json_path(annotation), "lines": {"begin": first, "end": last}},
    }


_RDJSON_SEVERITIES = {"error": "ERROR", "warning": "WARNING", "notice": "INFO"}


def rdjson(review: Review) -> list[str]:
    """Return reviewdog's diagnostic format."""
    diagnostics = [_rdjson_diagnostic(one) for one in review.annotations]
    return wording.as_json({"source": {"name": "git agent"}, "diagnostics": diagnostics})


def _rdjson_diagnostic(annotation: Annotation) -> dict[str, object]:
    """Return one diagnostic. reviewdog posts the message as a comment, so it is Markdown."""
    lines = {"start": {"line": annotation.span.first}, "end": {"line": annotation.span.last}}
    return {
        "message": wording.markdown_message(annotation),
        "location": {"path": wording.json_path(annotation), "range": lines},
        "severity": _RDJSON_SEVERITIES[annotation.level],
        "code": {"value": annotation.finding.rule.id},
    }


_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_SARIF_LEVELS = {"error": "error", "warning": "warning", "notice": "note"}
_RESULTS_KEPT = 5_000
_RELATED_KEPT = 100
# In a message, braces mark a placeholder. In plain text, brackets mark a link.
_BRACES = {"{": "{{", "}": "}}"}
_MARKDOWN = str.maketrans(_BRACES)
_PLAIN = str.maketrans(_BRACES | {"\\": "\\\\", "[": "\\[", "]": "\\]"})


def sarif(review: Review) -> list[str]:
    """Return SARIF 2.1.0, as GitHub's code scanning needs it."""
    from importlib.metadata import version  # slow to import, and only SARIF needs it

    kept, rest = review.annotations[:_RESULTS_KEPT], review.annotations[_RESULTS_KEPT:]
    rules = list(dict.fromkeys(one.finding.rule for one in kept))
    driver = {
        "name": "git agent",
        "version": version("git-agent"),
        "rules": [*map(_sarif_rule, rules)],
    }
    cut = {"level": "warning", "message": {"text": f"Left out: {wording.tally(rest)}."}}
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {"executionSuccessful": True, "toolExecutionNotifications": [cut] if rest else []}
        ],
        "results": [_sarif_result(one, rules.index(one.finding.rule)) for one in kept],
    }
    return wording.as_json({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]})


def _sarif_rule(rule: Rule) -> dict[str, object]:
    explanation = f"{rule.summary} This rule {rule.scope.value}."
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": explanation},
        "help": {"text": f"{explanation} Run git agent review in a clone to see it again."},
        "defaultConfiguration": {"level": _SARIF_LEVELS[level_of(rule)]},
    }


def _sarif_result(annotation: Annotation, rule_index: int) -> dict[str, object]:
    first, *others = (_sarif_location(annotation.path, s) for s in annotation.spans[:_RELATED_KEPT])
    return {
        "ruleId": annotation.finding.rule.id,
        "ruleIndex": rule_index,
        "level": _SARIF_LEVELS[annotation.level],
        "message": {
            "text": wording.message(annotation).translate(_PLAIN),
            "markdown": wording.markdown_message(annotation).translate(_MARKDOWN),
        },
        "locations": [first],
        "relatedLocations": [{"id": id, **one} for id, one in enumerate(others, 1)],
        # The only key that code scanning reads.
        "partialFingerprints": {"primaryLocationLineHash": annotation.fingerprint},
    }


def _sarif_location(path: str, span: Span) -> dict[str, object]:
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(path, errors="surrogateescape")},
            "region": {"startLine": span.first, "endLine": span.last},
        }
    }
