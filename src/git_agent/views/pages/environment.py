"""Set Jinja up so that users' text stays text on a page."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from git_agent.history.decision_view import DecisionView
from git_agent.missions.checks import checks_of
from git_agent.missions.progress import Blocker, MissionProgress
from git_agent.records.import_manifest import UNKNOWN_TIME
from git_agent.records.model import instant
from git_agent.text import command, counted, printable
from git_agent.views.pages import diagram

SHARED = "git_agent.views.pages"
_DIGEST = re.compile(r"\b([0-9a-f]{12})[0-9a-f]{52}\b")


def environment_for(package: str, href: Callable[[str], str | None]) -> Environment:
    """Return the shared templates and a package's own. `href` says where a record is shown."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(SHARED)]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"day": _day, "minute": _minute, "counted": counted, "tally": Counter}
    environment.filters["short_digests"] = partial(_DIGEST.sub, r"\1…")
    environment.globals |= {"command": command, "checks_of": checks_of, "diagram": diagram}
    environment.globals |= {
        "href": href,
        "record_behind": _record_behind,
        "is_outlived": _is_outlived,
    }
    return environment


def asset(package: str, name: str) -> str:
    return (files(package) / "templates" / name).read_text(encoding="utf-8")


def _inert(value: object) -> object:
    """Spell out the characters that reorder what a reader sees, which escaping leaves in."""
    return printable(value) if type(value) is str else value


def _minute(time: str | datetime, form: str = "%Y-%m-%d %H:%M") -> str:
    if time == UNKNOWN_TIME:
        return "date unknown"
    moment = (instant(time) if isinstance(time, str) else time).astimezone(UTC)
    return moment.strftime(form).removesuffix(" 00:00")  # An ADR gives only a day.


def _day(time: str | datetime) -> str:
    return _minute(time, "%Y-%m-%d")


def _is_outlived(standing: DecisionView, mark: str) -> bool:
    """Return whether a mark only says that the policy has dropped a key since it signed."""
    voided = [one for one in standing.votes if one.void] if mark == "not-entitled" else []
    return bool(voided) and all(one.was_valid for one in voided)


def _record_behind(progress: MissionProgress, blocker: Blocker) -> str:
    """Return the id of the decision or the milestone that explains a blocker."""
    waits_for = {one.id: one.decision_id for one, _ in progress.waitpoints}
    return waits_for.get(blocker.id) or blocker.id.partition(" ")[0]
