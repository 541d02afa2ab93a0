"""GitLab's Code Quality report."""

from git_agent.review import wording
from git_agent.review.annotations import Annotation
from git_agent.review.review import Review

_SEVERITIES = {"error": "blocker", "warning": "minor", "notice": "info"}


def render(review: Review) -> list[str]:
    return wording.as_json([_issue(one) for one in review.annotations])


def _issue(annotation: Annotation) -> dict[str, object]:
    first, last = annotation.span
    return {
        "description": wording.message(annotation).replace("\n", ". "),
        "check_name": annotation.finding.rule.id,
        "fingerprint": annotation.fingerprint,
        "severity": _SEVERITIES[annotation.level],
        "location": {"path": wording.json_path(annotation), "lines": {"begin": first, "end": last}},
    }
