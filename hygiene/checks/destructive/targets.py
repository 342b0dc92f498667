"""From a word to the paths that it may stand for: empty variables, globs, and what other commands print."""

import re
from collections.abc import Callable
from typing import NamedTuple

from hygiene import paths
from hygiene.checks.destructive.case import Case
from hygiene.checks.destructive.patterns import fits
from hygiene.checks.workspace import Unsettled
from hygiene.shell import Command, known
from hygiene.shell.options import git_call, options, parameters

MAX_READINGS = 2_000
FRESH = "\0"  # in place of a made-up name, which no file has yet
# Which part of a folder goes: given a path from it, whether that is a folder, and whether folders go whole.
Picks = Callable[[str, bool, bool], bool]
_FILTERS = (
    *("head", "tail", "sort", "uniq", "tr", "awk", "cut", "sed", "cat", "tee", "grep", "egrep", "rg"),
    *("where-object", "where", "?", "select-object", "select", "sort-object"),
)
_LISTERS = ("get-childitem", "gci", "dir", "ls")


class Target(NamedTuple):
    path: str  # ends in `/.` if it was written with a slash, which follows a link
    glob: bool = False
    picks: Picks | None = None
    names: tuple[str, ...] = ()  # patterns of which all that it picks match one, if there are such
    named: bool = True  # written out on the line
    empty: str = ""  # the variable that was taken to be empty


def targets(case: Case, command: Command, word: str, place: str | None = None, depth: int = 0) -> list[Target]:
    """Empty if the word cannot be known."""
    place = case.place(command) if place is None else place
    glob = word in case.line.globs
    word = word if command.dialect == "bash" and not paths.has_drive(word) else word.replace("\\", "/")
    found: list[Target] = []
    waiting = [(word, place, Target("", glob))]
    for _ in range(MAX_READINGS):
        if not waiting:
            return found
        word, place, shape = waiting.pop()
        relative = not (word.startswith("/") or paths.has_drive(word))
        holes = case.line.holes_in(word) or (case.line.holes_in(place) if relative else [])
        if not holes:
            if word and (path := paths.canonical(word, place)):
                found.append(shape._replace(path=path + "/." if word.endswith(("/", "/.")) else path))
            continue
        mark, hole = holes[0]
        values: list[tuple[str, Target]] = []
        if hole.kind == "variable":
            values = [("", shape._replace(empty=hole.text))]
        elif hole.kind == "fresh":
            values = [(FRESH, shape)]
        elif hole.kind == "choice":
            values = [(one, shape._replace(glob=shape.glob or one in case.line.globs)) for one in hole.choices]
        elif hole.kind == "output" and hole.source and depth < 8:
            for item in printed(case, hole.source, depth + 1):
                if word.rstrip("/") == mark:
                    found.append(item)
                elif item.picks and word.endswith("/" + mark):  # names from one folder, put after a path
                    found += [
                        item._replace(path=one.path) for one in targets(case, command, word[:-1], place, depth + 1)
                    ]
                elif not item.picks:
                    value = item.path.removesuffix("/.")
                    value = value if (word if mark in word else place).startswith(mark) else value.rpartition("/")[2]
                    values.append((value, shape._replace(glob=shape.glob or item.glob, named=False)))
        waiting += [(word.replace(mark, value), place.replace(mark, value) or case.cwd, new) for value, new in values]
        if command.remote and hole.kind == "opaque" and mark == place[:1] and known(word):
            waiting.append((word, "/remote/folder" + place[1:], shape))
    raise Unsettled(f"a word has more than {MAX_READINGS:,} readings")


def printed(case: Case, source: Command, depth: int) -> list[Target]:
    """The paths that a command may print: too many rather than too few."""
    name = source.name
    if depth > 8:
        return []

    def below(words: list[str]) -> list[Target]:
        return [one for word in words or ["."] for one in targets(case, source, word, None, depth)]

    if name in ("find", "fd", "fdfind"):
        return found_by(case, source, depth)
    if name == "git":
        return _from_git(case, source)
    if name in _LISTERS and source.dialect == "powershell":
        given = parameters(source.args, "path literalpath filter include exclude depth", "recurse force file directory")
        starts = given.values("path", "literalpath") or given.operands[:1]
        wanted = given.values("filter", "include") + given.operands[0 if given.has("path", "literalpath") else 1 :]
        picks = picks_by_name(wanted, given.values("exclude"), given.has("recurse"), given.has("file"))
        return [narrowed(one, picks, wanted) for one in below(starts)]
    if name == "rg" and "--files" in source.args:
        wanted = options(source.args, "-g --glob").values("-g", "--glob")
        picks = picks_by_name(wanted, [".*"], True, True)
        return [narrowed(one, picks, wanted) for one in below(options(source.args, "-g --glob").operands)]
    if name in ("ls", "dir"):
        given = options([arg for arg in source.args if source.dialect != "cmd" or arg[:1] != "/"], "-I")
        hidden = [] if given.has("-a", "-A") else [".*"]
        picks = picks_by_name([], hidden + given.values("-I"), False, False)
        found = below(given.operands)
        return found if given.has("-d") else [narrowed(one, picks, []) for one in found]
    if name in _FILTERS and source.feeder:
        found = printed(case, source.feeder, depth + 1)
        if name in ("grep", "egrep") and not case.workspace.blind and not source.remote:
            found = [each for one in found for each in _each_match(case, one)]
        return [_filtered(one, source) for one in found]
    if name in ("grep", "rg") and (given := options(source.args, "-e -g -t")).has("-l", "-L", "--files-with-matches"):
        wanted = given.values("--include", "-g", "--glob")
        picks = picks_by_name(wanted, [".git"], True, True)
        return [
            narrowed(one, picks, wanted) for one in below(given.operands if given.has("-e") else given.operands[1:])
        ]
    if name in ("cat", "get-content") and len(source.args) == 1 and not source.remote:
        lines = [line for one in below(source.args) for line in case.workspace.text(one.path).splitlines()]
        return [one._replace(named=False) for one in below([line for line in lines if known(line)])] if lines else []
    if name in ("echo", "write-output"):
        return below(source.args) if source.args else []
    return []


def _each_match(case: Case, target: Target) -> list[Target]:
    if not target.glob:
        return [target]
    matches = expanded(case, target.path.removesuffix("/."), hidden=False)
    return [target._replace(path=path, glob=False, named=False) for path in matches]


def found_by(case: Case, command: Command, depth: int = 0) -> list[Target]:
    from hygiene.checks.destructive.finder import Finder

    args = command.args
    if command.name != "find":
        given = options(args, "-e --extension -t --type -d --max-depth -E --exclude")
        pattern = "".join(given.operands[:1]).replace("\\.", ".").strip("^$")
        endings = [f"*.{ending}" for ending in given.values("-e", "--extension")]
        name = endings[0] if len(endings) == 1 else pattern if _is_plain(pattern) else "*"
        args = [*given.operands[1:], "-mindepth", "1", "-name", name if "*" in name else f"*{name}*"]
    finder = Finder(args)
    if finder.only_caches:
        return []

    def picking(start: str) -> Picks:
        return lambda inside, is_folder, recursive: finder.takes(start, inside, is_folder, recursive)

    starts = [(start, one) for start in finder.starts for one in targets(case, command, start, None, depth)]
    holes = case.line.holes_in(finder.starts[0])
    if not starts and holes and holes[0][1].kind == "variable" and not re.search(r'find +"', command.text):
        # An empty word that is not quoted vanishes, and then find starts where it is.
        starts = [(".", one._replace(empty=holes[0][1].text)) for one in targets(case, command, ".", None, depth)]
    return [one._replace(picks=picking(start), names=tuple(finder.names), named=False) for start, one in starts]


def _is_plain(pattern: str) -> bool:
    return re.fullmatch(r"[\w.*-]+", pattern) is not None and pattern.strip(".*") != ""


def picks_by_name(wanted: list[str], unwanted: list[str], deep: bool, files: bool) -> Picks:
    def picks(inside: str, is_folder: bool, recursive: bool) -> bool:
        parts = inside.lower().split("/")
        if not inside:
            return not is_folder
        for count, part in enumerate(parts if deep else parts[:1], 1):
            if any(fits(part, pattern.lower().strip("/")) for pattern in unwanted):
                return False
            reaches = not (files and is_folder) if count == len(parts) else recursive and not files
            if reaches and (not wanted or any(fits(part, pattern.lower()) for pattern in wanted)):
                return True
        return False

    return picks


def narrowed(target: Target, picks: Picks, names: list[str]) -> Target:
    if target.glob and not names:
        return target
    path = target.path.removesuffix("/*")
    return target._replace(path=path, glob=target.glob and "*" in path, picks=picks, names=tuple(names), named=False)


def _filtered(target: Target, command: Command) -> Target:
    """Through a `grep` or `Where-Object` that tests the name in a simple way. Any other filter may let all through."""
    from hygiene.checks.destructive.filters import name_test

    if not (passes := name_test(command)):
        return target
    inner = target.picks

    def picks(inside: str, is_folder: bool, recursive: bool) -> bool:
        parts = inside.split("/") if inside else []
        name = target.path.removesuffix("/.").rpartition("/")[2]
        for count in range(len(parts) + 1) if recursive else [len(parts)]:
            start = "/".join(parts[:count])
            listed = inner(start, is_folder or count < len(parts), False) if inner else not start
            if listed and passes(start or name):
                return True
        return False

    return target._replace(picks=picks, named=False)


def _from_git(case: Case, source: Command) -> list[Target]:
    call = git_call(source)
    if (
        not call
        or not known(call.place)
        or source.remote
        or call.verb not in ("rev-parse", "ls-files", "diff", "status", "grep", "clean", "submodule")
    ):
        return []
    root = case.workspace.root(call.place)
    if not root:
        return []
    given = options(call.args)
    if call.verb == "submodule":
        from hygiene.checks.destructive.tree import submodules_in

        return [Target(path, named=False) for path in submodules_in(case, root, root)]
    if call.verb == "rev-parse":
        own = given.has("--git-dir", "--absolute-git-dir", "--git-common-dir")
        return [Target(root + "/.git" if own else root)] if own or given.has("--show-toplevel") else []
    if call.verb == "ls-files" and given.has("-d", "--deleted") and not given.has("-m", "-o", "--others"):
        return []
    kinds = {"status": ["tracked", "??"], "clean": ["??"]}.get(call.verb, ["tracked"])
    if call.verb == "ls-files":
        others = ["!!"] if given.has("-i", "--ignored") else ["??"] if given.has("--exclude-standard") else ["??", "!!"]
        if given.has("-o", "--others"):
            kinds = [*others, "tracked"] if given.has("-m", "--modified") else others
    pathspecs = given.operands if call.verb == "ls-files" else given.after_dashes or []
    changes = case.workspace.changes(call.place, pathspecs or ["."])
    chosen = [change for change in changes if (change.code if change.code in ("??", "!!") else "tracked") in kinds]
    return [Target(change.path.rstrip("/"), named=False) for change in chosen]


def expanded(case: Case, pattern: str, hidden: bool) -> list[str]:
    """The paths that a glob matches now."""
    first, *parts = pattern.split("/")
    found = [first]
    for part in parts:
        if part == "**":
            for folder in found:  # which grows as it is read
                names = [name for name in case.workspace.children(folder) if name[0] != "." and name != "node_modules"]
                found += [path for name in names if case.workspace.kind(path := f"{folder}/{name}") == "folder"]
        elif set(part) & set("*?[("):
            others = re.fullmatch(r"!\((.*)\)", part)
            found = [
                f"{folder}/{name}"
                for folder in found
                for name in case.workspace.children(folder)
                if (hidden or name[0] != "." or part[0] == ".")
                and (
                    not any(fits(name, one) for one in others[1].split("|"))
                    if others
                    else name == part or fits(name, part.replace("[^", "[!"))
                )
            ]
        else:
            found = [f"{folder}/{part}" for folder in found]
    return [path for path in found if case.workspace.kind(path)]
