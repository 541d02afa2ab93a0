"""reviewdog's diagnostic format."""

from git_agent.review import wording
from git_agent.review.annotations import Annotation
from git_agent.review.review import Review

_SEVERITIES = {"error": "ERROR", "warning": "WARNING", "notice": "INFO"}


def render(review: Review) -> list[str]:
    diagnostics = [_diagnostic(one) for one in review.annotations]
    return wording.as_json({"source": {"name": "git agent"}, "diagnostics": diagnostics})


def _diagnostic(annotation: Annotation) -> dict[str, object]:
    """reviewdog posts the message as a comment, so it is Markdown."""
    lines = {"start": {"line": annotation.span.first}, "end": {"line": annotation.span.last}}
    return {
        "message": wording.markdown_message(annotation),
        "location": {"path": wording.json_path(annotation), "range": lines},
        "severity": _SEVERITIES[annotation.level],
        "code": {"value": annotation.finding.rule.id},
    }
