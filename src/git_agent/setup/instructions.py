"""Our marked section of an instruction file. Removing it gives back the text that was there."""

import re

from git_agent.records.codec import Unreadable
from git_agent.setup.user_files import newline_of

AGENTS_PAGE = "AGENTS.md"
_BEGIN, _END = "<!-- git-agent:begin -->", "<!-- git-agent:end -->"
_MARK = re.compile(f"^(?:{_BEGIN}|{_END})(?=[ \t\r]*$)", re.M)
_SECTION = f"""\
{_BEGIN}
## Decisions and missions

This project keeps them as commits, with `git agent`. Its MCP tools do the same as these commands.

- Give your name in `GIT_AGENT_ACTOR`, such as `agent:builder`. Then read `git agent resume`.
- The loop is `git agent next --start`, then work and `git commit`, then `git agent submit --land`.
  The first may switch to a new branch. The last runs the checks, asks for any approval, waits and
  lands, also for a change outside a mission. On exit 3 run it again; on exit 1 do what it says.
- Before a risky step, ask: `git agent ask QUESTION --action ACTION --resource NAME`. Go on only if
  that exits 0. On a timeout, run the same line again.
- If a shell command is denied, run `git agent ask --command CMD`, then `git agent gate run -- CMD`.
- If your sandbox keeps `git agent` from writing or pushing, use the MCP tool of the same name.
- Never give a verdict yourself, skip a hook, or edit `.agent/` to get past a refusal.
- Before you stop halfway, run `git agent handoff create --next TEXT`.
{_END}"""


def with_section(page: str) -> str:
    return _with(page, _SECTION)


def with_import(page: str) -> str:
    """Return a CLAUDE.md or GEMINI.md that imports AGENTS.md."""
    if re.search(r"^@(\./)?AGENTS\.md\s*$", page, re.M):
        return page
    return _with(page, f"{_BEGIN}\n@{AGENTS_PAGE}\n{_END}")


def _with(page: str, section: str) -> str:
    newline = newline_of(page)
    section = section.replace("\n", newline)
    if span := _span(page):
        return page[: span[0]] + section + page[span[1] :]
    if not page:
        return section + newline
    return page + (newline + section + newline if page.endswith("\n") else 2 * newline + section)


def without_section(page: str) -> str:
    span = _span(page)
    if span is None:
        return page
    before, after = page[: span[0]], page[span[1] :]
    if not after:
        newline = "\r\n" if before.endswith("\r\n\r\n") else "\n"
        return before.removesuffix(newline).removesuffix(newline)
    return re.sub(r"(?<=\n)\r?\n\Z", "", before) + after.partition("\n")[2]


def _span(page: str) -> tuple[int, int] | None:
    marks = list(_MARK.finditer(page))
    if marks and [mark[0] for mark in marks] != [_BEGIN, _END]:
        line = page.count("\n", 0, marks[-1].start()) + 1
        raise Unreadable(f"it needs one {_BEGIN} and then one {_END}, or neither", line)
    return (marks[0].start(), marks[1].end()) if marks else None
