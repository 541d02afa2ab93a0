"""Edit the text of a policy, keeping a person's comments and layout."""

import re
from collections.abc import Sequence
from typing import Any

from git_agent.errors import Refused
from git_agent.records.passkey import Passkey
from git_agent.records.policy import USUAL_GUARD_ACTION
from git_agent.records.public_key import key_identity
from git_agent.text import same_name

_SHOW = "git agent policy show"
_HEADER = re.compile(r"[ \t]*\[\[?[\w\"' ]+\]\]?[ \t]*(#.*)?\n?")


def add_approver(
    text: str,
    name: str,
    key: str | Passkey,
    actions: Sequence[str] = (),
    paths: Sequence[str] = (),
    until: str | None = None,
) -> str:
    """List an approver.

    One who is listed already gains the key, and each limit that is given replaces theirs.
    """
    import tomlkit

    document = _Document(text)
    if not document.tables("approver", name=name):
        document.add("approver", {"name": name})
    (table,) = document.tables("approver", name=name)
    entry: Any = key
    if isinstance(key, Passkey):
        entry = tomlkit.inline_table()
        entry.update(origin=key.origin, key=key.key)
    field = _key(table, "passkeys" if isinstance(key, Passkey) else "keys")
    if field not in table:
        table[field] = tomlkit.array()
    if _identity(entry) not in map(_identity, table[field]):
        table[field].append(entry)
        if isinstance(table[field], tomlkit.items.Array):
            table[field].multiline(len(table[field]) > 1 or isinstance(key, Passkey))
    for limit, value in {"actions": list(actions), "paths": list(paths), "until": until}.items():
        if value:
            table[_key(table, limit)] = value
    return document.text()


def remove_approver(text: str, name: str, key: str | None = None) -> str:
    """Remove an approver or, if a key or a passkey is given, only that one."""
    document = _Document(text)
    if not (listed := document.tables("approver", name=name)):
        raise Refused(f"the policy lists no approver {name}", _SHOW)
    lists = [listed[0].get(_key(listed[0], field), []) for field in ("keys", "passkeys")]
    places = {_identity(entry): (one, at) for one in lists for at, entry in enumerate(one)}
    if key and key_identity(key) not in places:
        raise Refused(f"the policy does not list that key for {name}", _SHOW)
    if key and len(places) > 1:
        entries, index = places[key_identity(key)]
        del entries[index]
    else:
        document.remove("approver", listed)
    return document.text()


def _identity(entry: Any) -> bytes:
    """Return the identity of an entry of `keys` or of `passkeys`."""
    return key_identity(str(entry if isinstance(entry, str) else entry[_key(entry, "key")]))


def protect(text: str, ref: str, paths: Sequence[str], quorum: int) -> str:
    """Add a protection. None is ever replaced, so this cannot weaken the policy."""
    document = _Document(text)
    fields: dict[str, Any] = {"ref": ref}
    fields |= {"paths": list(paths)} if paths else {}
    fields |= {"quorum": quorum} if quorum != 1 else {}
    if fields in document.tables("protect"):
        return text
    document.add("protect", fields)
    return document.text()


def unprotect(text: str, ref: str) -> str:
    document = _Document(text)
    if not (listed := document.tables("protect", ref=ref)):
        raise Refused(f"the policy has no protection that is spelled {ref}", _SHOW)
    document.remove("protect", listed)
    return document.text()


def guard(text: str, patterns: Sequence[str], action: str) -> str:
    """Guard commands. A pattern that is guarded already under another action moves to this one."""
    document, added = _Document(text), []
    for pattern in dict.fromkeys(patterns):
        holders = _guards_with(document, pattern)
        actions = {one.get(_key(one, "action"), USUAL_GUARD_ACTION).lower() for one in holders}
        if actions != {action}:
            _drop_pattern(document, pattern)
            added.append(pattern)
    if not added:
        return text
    document.add("guard", {"commands": added, "action": action})
    return document.text()


def unguard(text: str, pattern: str) -> str:
    document = _Document(text)
    if not _guards_with(document, pattern):
        raise Refused(f"the policy has no guard that is spelled {pattern}", _SHOW)
    _drop_pattern(document, pattern)
    return document.text()


def _guards_with(document: "_Document", pattern: str) -> list[Any]:
    return [one for one in document.tables("guard") if pattern in one[_key(one, "commands")]]


def _drop_pattern(document: "_Document", pattern: str) -> None:
    for table in _guards_with(document, pattern):
        commands = table[_key(table, "commands")]
        while pattern in commands:
            commands.remove(pattern)
        document.remove("guard", [] if commands else [table])


def with_format(text: str, version: int) -> str:
    document = _Document(text)
    (top,) = document.holding("format")
    top[_key(top, "format")] = version
    return document.text()


def set_quorum(text: str, action: str, quorum: int) -> str:
    document = _Document(text)
    if holders := document.holding("quorum"):
        table = holders[0][_key(holders[0], "quorum")]
        table[_key(table, action)] = quorum
        return document.text()
    return f"{document.text()}\n[quorum]\n{action} = {quorum}\n"


class _Document:
    """One tomlkit document for each table, with the comment above it.

    Given the whole file, tomlkit regroups the tables, and takes a comment for the end of the
    table before it.
    """

    def __init__(self, text: str) -> None:
        import tomlkit  # only an edit pays for it

        blocks: list[list[str]] = [[]]
        for line in re.findall(r".*\n", f"{text.rstrip()}\n"):
            if _HEADER.fullmatch(line):
                above = blocks[-1]
                blocks.append([])
                for start in ("#", "\n"):
                    while above and above[-1].lstrip(" \t").startswith(start):
                        blocks[-1].insert(0, above.pop())
            blocks[-1].append(line)
        self._blocks: list[Any] = [tomlkit.parse("".join(lines)) for lines in blocks]

    def text(self) -> str:
        return "".join(block.as_string() for block in self._blocks)

    def holding(self, kind: str) -> list[Any]:
        return [block for block in self._blocks if _key(block, kind) in block]

    def tables(self, kind: str, /, **wanted: str) -> list[Any]:
        tables = (table for block in self.holding(kind) for table in block[_key(block, kind)])
        return [t for t in tables if all(same_name(t[_key(t, k)], v) for k, v in wanted.items())]

    def add(self, kind: str, fields: dict[str, Any]) -> None:
        import tomlkit

        last = (self.holding(kind) or self._blocks)[-1]
        if last is self._blocks[0] and _key(last, kind) in last:  # an inline array
            last[_key(last, kind)].append(fields)
            return
        added = tomlkit.parse(f"\n[[{_key(last, kind)}]]\n{tomlkit.dumps(fields)}")
        self._blocks.insert(self._blocks.index(last) + 1, added)

    def remove(self, kind: str, unwanted: list[Any]) -> None:
        for block in self.holding(kind):
            tables = block[_key(block, kind)]
            for table in [one for one in tables if one in unwanted]:
                if block is self._blocks[0]:
                    tables.remove(table)
                else:
                    self._blocks.remove(block)


def _key(table: Any, name: str) -> str:
    """Return a key as the file spells it, in whatever letter case."""
    return next((str(key) for key in table if key.lower().replace("-", "_") == name), name)
