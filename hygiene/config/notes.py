"""Which files are notes, and their limits."""

import re
from functools import cache
from typing import NamedTuple

from hygiene.config.table import Table
from hygiene.model import NoteKind, NoteRule, Size

DEFAULT_LIMITS = Size(lines=400, bytes=80_000)
MEMORY_INDEX_LIMITS = Size(lines=200, chars=25_000)  # the client loads no more of MEMORY.md than this
LIMIT_KEYS = tuple(f"max_{unit}" for unit in Size._fields)
KEYS = ("notes", "default_notes", "ignore", *LIMIT_KEYS)
KINDS: tuple[NoteKind, ...] = ("handoff", "memory", "instructions")

# Every default note's lower-case name holds one of these, which lets a caller skip most paths cheaply.
NAME_HINTS = ("hand", "here", "session", "memory", "claude.", "agents.")
_HANDOFF_WORD = r"(?:hand[-_ ]?(?:off|over)s?|(?:resume|continue)[-_ ]?here|next[-_ ]?session|session[-_ ]?notes)"
_HANDOFF = rf"(?i:(?:.*[-_. ]|session)?{_HANDOFF_WORD}(?:[-_. \d].*|notes?)?\.(?:md|markdown|txt))"
_BARE_HANDOFF = rf"(?=[A-Z_-]+$)(?i:{_HANDOFF_WORD})"  # capitals only: `bin/handoff` is a program
_NOT_READ_WHOLE = (
    r"(?i)(?:^|/)(?:node_modules|site-packages|\.venv|archived?|archives|\.claude/(?:commands|skills|agents))/"
    r"|(?:^|[-_. /])(?:archived?|template)(?:[-_. ][^/]*)?$"
)
_AUTO_MEMORY = r"(?:^|/)projects/[^/]*-[^/]*/memory/[^/]+\.md$"


class NoteEntry(NamedTuple):
    """One `[[notes]]` table."""

    glob: str
    kind: NoteKind | None
    limits: Size
    pinned: tuple[str, ...]
    archive: str
    required: bool  # the project names it, so it must exist


class NoteSettings(NamedTuple):
    entries: tuple[NoteEntry, ...] = ()
    defaults: bool = True
    ignore: tuple[str, ...] = ()
    limits: Size = Size()  # for every handoff note
    what_if: Size = Size()  # from the command line: for every note

    def rule(self, path: str) -> NoteRule | None:
        """The rule for a path from the repository's root, or an absolute one outside it. None if it is no note."""
        if any(glob_matches(glob, path) or glob_matches(f"{glob.rstrip('/')}/**", path) for glob in self.ignore):
            return None
        entry = next((entry for entry in self.entries if self._covers(entry, path)), None)
        usual = _usual_kind(path)
        if entry is None and not (self.defaults and usual and not re.search(_NOT_READ_WHOLE, path)):
            return None
        kind = (entry and entry.kind) or usual or "handoff"
        limits = MEMORY_INDEX_LIMITS if kind == "memory" and _name(path).lower() == "memory.md" else DEFAULT_LIMITS
        chosen = _overlay(self.limits if kind == "handoff" else Size(), entry.limits if entry else Size())
        chosen = _overlay(chosen, self.what_if)
        rule = NoteRule(kind, _overlay(limits, chosen), enforced=kind != "instructions" or any(chosen))
        return rule._replace(pinned=entry.pinned, archive=entry.archive) if entry else rule

    def _covers(self, entry: NoteEntry, path: str) -> bool:
        """A wildcard leaves out archives, or moving sections there would cure one failure with another."""
        if not glob_matches(entry.glob, path):
            return False
        is_archive = re.search(r"(?i)-archive(?:\.\w+)?$", path) or any(e.archive == path for e in self.entries)
        return not (is_archive and re.search(r"[*?\[]", entry.glob) and "archive" not in entry.glob.lower())

    def hints(self) -> tuple[str, ...]:
        """Lower-case fragments, one of which is in the path of every note."""
        literal = (max(re.split(r"[*?/]|\[.*?\]", entry.glob.lower()), key=len) for entry in self.entries)
        return (*NAME_HINTS, *literal)


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _usual_kind(path: str) -> NoteKind | None:
    name = _name(path)
    if name.lower() == "memory.md" or (re.match(r"/|[A-Z]:/", path) and re.search(_AUTO_MEMORY, path)):
        return "memory"
    if name.lower() in ("claude.md", "claude.local.md", "agents.md"):
        # In lower case and below the root, these are more often pages about Claude or about agents.
        return "instructions" if name[:6].isupper() or name == path else None
    return "handoff" if re.fullmatch(f"{_HANDOFF}|{_BARE_HANDOFF}", name) else None


def _overlay(base: Size, over: Size) -> Size:
    return Size(*(new or old for old, new in zip(base, over, strict=True)))


def glob_matches(glob: str, path: str) -> bool:
    """As in `.gitignore`, but in any letter case: a glob with no slash matches in any folder."""
    return _compile(glob).fullmatch(path) is not None


@cache
def _compile(glob: str) -> re.Pattern[str]:
    wild = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}

    def translate(part: str) -> str:
        if len(part) > 2 and part[0] == "[":
            opening = "[^" if part[1] == "!" else "["
            return opening + re.escape(part[1:-1].removeprefix("!")).replace("\\-", "-") + "]"
        return wild.get(part) or re.escape(part)

    body = "".join(map(translate, re.findall(r"\*\*/|\*\*|\[!?[^\]!]+\]|.", glob.removeprefix("./").lstrip("/"))))
    return re.compile(("/?" if "/" in glob else "(?:.*/)?") + body, re.IGNORECASE | re.DOTALL)


def _globs_checked(table: Table, key: str, globs: tuple[str, ...]) -> tuple[str, ...]:
    globs = tuple(glob.replace("\\", "/") for glob in globs)
    for glob in globs:
        try:
            _compile(glob)
        except re.error as error:
            raise table.error(key, f"has a bad glob, {glob!r}: {error.msg}.") from None
    return globs


def _limits(table: Table) -> Size:
    return Size(*(table.count(key) for key in LIMIT_KEYS))


def _entry(table: Table, required: bool) -> NoteEntry:
    table.only("path", "kind", "pinned", "archive", *LIMIT_KEYS)
    (glob,) = _globs_checked(table, "path", (table.required_text("path"),))
    kind = table.choice("kind", KINDS, "handoff") if "kind" in table.values else None
    return NoteEntry(glob, kind, _limits(table), table.texts("pinned"), table.text("archive"), required)


def read(user: Table, project: Table) -> NoteSettings:
    entries = [_entry(table, owner is project) for owner in (project, user) for table in owner.tables("notes")]
    return NoteSettings(
        entries=tuple(entries),
        defaults=project.flag("default_notes", user.flag("default_notes", True)),
        ignore=tuple(g for owner in (user, project) for g in _globs_checked(owner, "ignore", owner.texts("ignore"))),
        limits=_overlay(_limits(user), _limits(project)),
    )
