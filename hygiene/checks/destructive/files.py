"""The commands that delete, overwrite and make files."""

import re
from collections.abc import Iterator

from hygiene import paths
from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Hit, lineage, within
from hygiene.checks.destructive.targets import Target, found_by, narrowed, picks_by_name, printed, targets
from hygiene.checks.workspace import Unsettled
from hygiene.shell import Command, known
from hygiene.shell.command import LIST
from hygiene.shell.options import git_call, options, parameters

_REMOVERS = ("rm", "unlink", "shred", "srm", "rimraf", "del-cli", "grm")
_WINDOWS_REMOVERS = ("remove-item", "ri", "rm", "del", "erase", "rd", "rmdir")
_COPIERS = ("cp", "mv", "ln", "copy-item", "move-item", "copy", "move", "cpi", "mi", "scp", "xcopy")
_CONTENT_WRITERS = ("set-content", "out-file", "clear-content", "clc", "tee-object")
_OUTPUT_OPTIONS = {"curl": "-o --output", "wget": "-O --output-document"}
_DOWNLOADERS = ("invoke-webrequest", "iwr", "invoke-restmethod", "irm")
_SINKS = ("/dev/null", "/dev/stdout", "/dev/stderr", "$null", "nul", "-")


def judge(case: Case, command: Command) -> Iterator[Hit]:
    if "throw-away" in command.via:
        return
    try:
        yield from _deletions(case, command)
        if command.name in (*_COPIERS, "rsync", "robocopy"):
            from hygiene.checks.destructive import copies

            yield from copies.copy(case, command) if command.name in _COPIERS else copies.sync(case, command)
        elif command.name in ("chmod", "chown", "chgrp"):
            yield from _permissions(case, command)
        elif command.name in ("tar", "zip"):
            from hygiene.checks.destructive import copies

            copies.archive(case, command)
        yield from _overwrite(case, command, _written(command))
        for word in _made(command):
            for target in all_targets(case, command, [word]):
                note_new(case, command, target.path)
    except Unsettled as error:
        yield Hit("files.uncommitted", str(error), decided=False)


def judge_redirections(case: Case, command: Command) -> Iterator[Hit]:
    words = [one.target for one in command.redirects if one.replaces and one.target.lower() not in _SINKS]
    yield from _overwrite(case, command, words)
    for one in command.redirects:
        if one.op == ">>" and known(one.target) and one.target not in _SINKS and not case.workspace.blind:
            note_new(case, command, command.path(one.target))


def all_targets(case: Case, command: Command, words: list[str]) -> list[Target]:
    if len(words) > 100:
        case.spend(len(words) * 10)
    return [target for word in words for target in targets(case, command, word)]


def lose(case: Case, command: Command, found: list[Target], recursive: bool, overwrite: bool = False) -> Iterator[Hit]:
    from hygiene.checks.destructive.losses import Loss

    return Loss(case, command, recursive, overwrite).hits(found)


def note_new(case: Case, command: Command, path: str) -> None:
    """With no disk to ask, what a session writes or makes is taken to be its own."""
    path = path.removesuffix("/.")
    if not command.remote and known(path) and not any(copy.moved and within(copy.target, path) for copy in case.copies):
        path = case.workspace.real(path)
        for one in lineage(path)[: 1 if case.workspace.blind else None]:
            if case.exists(one) or (case.workspace.blind and (case.strict or within(case.cwd, one))):
                break
            case.created.setdefault(one, command)


def _deletions(case: Case, command: Command) -> Iterator[Hit]:
    name, args = command.name, command.args
    if name == "find" and "-delete" in args:
        found, recursive = found_by(case, command), False
    elif name in _WINDOWS_REMOVERS and _is_for_cmd(command):
        words = [arg for arg in args if not re.fullmatch(r"/\w(?::.*)?", arg)]
        deep = "/s" in map(str.lower, args)
        found, recursive = all_targets(case, command, words), deep
        if name in ("del", "erase"):
            found = [_files_in(one, deep) for one in found]
    elif name == "remove-item" or (name in _WINDOWS_REMOVERS and command.dialect == "powershell" and "--" not in args):
        given = parameters(args, "path literalpath filter include exclude", "recurse force whatif")
        words = given.values("path", "literalpath") + given.operands
        found = all_targets(case, command, words) if words else _piped(case, command)
        recursive = given.has("recurse", "rf", "fr") or not words
        if given.has("filter", "include", "exclude"):
            wanted = given.values("filter", "include")
            picks = picks_by_name(wanted, given.values("exclude"), recursive, False)
            found = [narrowed(one._replace(glob=False), picks, wanted) for one in found]
    elif name in ("%", "foreach-object", "foreach") and [arg.lower() for arg in args] == ["delete"]:
        found, recursive = _piped(case, command), False
    elif name.endswith(("directory]::delete", "file]::delete")):
        found, recursive = all_targets(case, command, "".join(args[:1]).split(LIST)[:1]), "directory" in name
    elif name in _REMOVERS:
        given = options(args, "-n -s --iterations --size" if name == "shred" else "")
        recursive = given.has("-r", "-R", "--recursive") or name in ("rimraf", "del-cli")
        found = all_targets(case, command, given.operands)
        if name in ("rimraf", "del-cli"):
            found = [one._replace(glob="*" in one.path) for one in found]
    else:
        return
    yield from lose(case, command, found, recursive)


def _is_for_cmd(command: Command) -> bool:
    has_switch = any(re.fullmatch(r"(?i)/[sqf]", arg) for arg in command.args)
    return has_switch or (command.dialect == "cmd" and command.name != "rm")


def _files_in(target: Target, deep: bool) -> Target:
    """`del` empties a folder, and with /s looks for a pattern in every folder below."""
    folder, _, name = target.path.rpartition("/")
    if not (deep and target.glob) or name in ("*", "*.*"):
        return target
    return narrowed(Target(folder or "/"), picks_by_name([name], [], True, True), [name])


def _piped(case: Case, command: Command) -> list[Target]:
    if command.stdin is not None:
        return all_targets(case, command, command.stdin.rstrip("\n").split(LIST))
    return printed(case, command.feeder, 0) if command.feeder else []


def _written(command: Command) -> list[str]:
    name, args = command.name, command.args
    if name in _CONTENT_WRITERS or name in ("new-item", "ni"):
        given = parameters(
            args,
            "path literalpath filepath value encoding itemtype type inputobject variable name width",
            "append force noclobber nonewline",
        )
        if given.has("append", "noclobber", "name") or (
            name in ("new-item", "ni")
            and (not given.has("force") or "d" in (given.value("itemtype", "type") or "").lower()[:1])
        ):
            return []
        return given.values("path", "literalpath", "filepath") or given.operands[:1]
    if name in _DOWNLOADERS:
        return parameters(args, "outfile").values("outfile")
    if "file]::writeall" in name:
        return "".join(args[:1]).split(LIST)[:1]
    if name == "tee":
        given = options(args)
        return [] if given.has("-a", "--append") else given.operands
    if name == "truncate":
        given = options(args, "-s --size -r")
        return [] if (given.value("-s", "--size") or "").startswith("+") else given.operands
    if name == "dd":
        return [arg[3:] for arg in args if arg.startswith("of=")]
    if name in _OUTPUT_OPTIONS:
        given = options(args, _OUTPUT_OPTIONS[name] + (" -H -d -X -u -k" if name == "curl" else ""))
        return [word for word in given.values(*_OUTPUT_OPTIONS[name].split()) if word not in given.operands]
    return []


def _made(command: Command) -> list[str]:
    if command.name in ("mkdir", "touch"):
        return options(command.args, "-m -t -d -r").operands
    if command.name in ("new-item", "ni"):
        given = parameters(command.args, "path itemtype type value name")
        return ["/".join((given.values("path") or given.operands)[:1] + given.values("name"))]
    if command.name in ("gcc", "g++", "cc", "clang", "go", "rustc"):
        return options(command.args, "-o").values("-o")
    call = git_call(command)
    if call and call.verb in ("init", "clone") and call.place == command.place:
        words = options(call.args, "-b --branch --depth -o -c --initial-branch").operands
        if call.verb == "init":
            return [f"{(words or ['.'])[0]}/.git"]
        folders = words[1:] or [word.rstrip("/").rpartition("/")[2].removesuffix(".git") for word in words]
        return [path for folder in folders for path in (folder, folder + "/.git")]
    return []


def _overwrite(case: Case, command: Command, words: list[str]) -> Iterator[Hit]:
    yield from replace(
        case, command, all_targets(case, command, [word for word in words if word.lower() not in _SINKS])
    )


def replace(case: Case, command: Command, found: list[Target]) -> Iterator[Hit]:
    found = [one for one in found if not _is_edit(case, command, one.path)]
    risky = [
        one
        for one in found
        if command.remote or zones.is_disk(one.path) or case.exists(one.path) is not False or one.glob
    ]
    if risky:
        hits = list(lose(case, command, risky, recursive=False, overwrite=True))
        yield from (hit for hit in hits if hit.decided or not case.strict)  # or in strict mode no file could be written
    for one in found:
        note_new(case, command, one.path)


def _is_edit(case: Case, command: Command, path: str) -> bool:
    """Whether the new content is made from the old, as in `jq . a > b && mv b a`."""
    name = path.rpartition("/")[2]
    for earlier in case.line.commands[max(command.index - 30, 0) : command.index]:
        if earlier.name in ("git", "rm", "echo", "ls", "test", "[", "wc") or not any(
            arg.endswith(name) and earlier.path(arg) == path for arg in earlier.args
        ):
            continue
        if command.dialect == "powershell":
            return earlier.name in ("get-content", "gc", "cat") or "::read" in earlier.name
        if command.name in _COPIERS or command.name == "cat":
            written = (
                one.target
                for between in case.line.commands[earlier.index : command.index]
                for one in between.redirects
                if one.replaces
            )
            if any(target in command.args for target in written):
                return True
    return False


def _permissions(case: Case, command: Command) -> Iterator[Hit]:
    given = options(command.args)
    for target in all_targets(case, command, given.operands) if given.has("-R", "--recursive") else ():
        path = paths.canonical(target.path.removesuffix("/*") or "/")
        if (zones.is_top(path) and path not in ("/tmp", "/data")) or (
            command.name == "chmod" and zones.in_home(path, case.home) == ""
        ):
            yield Hit("files.permissions", f"the owners or permissions of everything in {case.name(path)}", (path,))
