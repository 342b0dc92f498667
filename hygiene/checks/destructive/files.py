"""The commands that delete, overwrite and make files."""

from collections.abc import Iterator

from hygiene import paths
from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Hit, lineage, within
from hygiene.checks.destructive.file_commands import deleted_by, made_by, written_by
from hygiene.checks.destructive.targets import Target, all_targets
from hygiene.checks.workspace import Unsettled
from hygiene.shell import Command, known
from hygiene.shell.options import options

_COPIERS = ("cp", "mv", "ln", "copy-item", "move-item", "copy", "move", "cpi", "mi", "scp", "xcopy")
_SINKS = ("/dev/null", "/dev/stdout", "/dev/stderr", "$null", "nul", "-")


def judge(case: Case, command: Command) -> Iterator[Hit]:
    """Judge what a command deletes and overwrites, and note what it makes."""
    if "throw-away" in command.via:  # a new container, with nothing mounted
        return
    try:
        deleted = deleted_by(case, command)
        if deleted:
            yield from lose(case, command, deleted.targets, recursive=deleted.recursive)
        if command.name in (*_COPIERS, "rsync", "robocopy"):
            from hygiene.checks.destructive import copies

            yield from copies.copy(case, command) if command.name in _COPIERS else copies.sync(case, command)
        elif command.name in ("tar", "zip"):
            from hygiene.checks.destructive import copies

            copies.archive(case, command)
            if command.name == "tar" and command.feeder:
                from hygiene.checks.destructive import unpacking

                yield from unpacking.judge(case, command)
        elif command.name in ("chmod", "chown", "chgrp"):
            yield from _permissions(case, command)
        yield from _overwrite(case, command, written_by(command))
        for word in made_by(command):
            for target in all_targets(case, command, [word]):
                note_new(case, command, target.path)
    except Unsettled as error:
        yield Hit("files.uncommitted", str(error), decided=False)


def judge_redirections(case: Case, command: Command) -> Iterator[Hit]:
    """Judge the files that `>` replaces, and note those that `>>` makes."""
    yield from _overwrite(case, command, [redirect.target for redirect in command.redirects if redirect.replaces])
    if case.workspace.blind:
        return
    for redirect in command.redirects:
        if redirect.op == ">>" and known(redirect.target) and redirect.target not in _SINKS:
            note_new(case, command, command.path(redirect.target))


def lose(case: Case, command: Command, found: list[Target], recursive: bool, overwrite: bool = False) -> Iterator[Hit]:
    from hygiene.checks.destructive.losses import LossFinder

    return LossFinder(case, command, recursive=recursive, overwrite=overwrite).hits(found)


def note_new(case: Case, command: Command, path: str) -> None:
    """With no disk to ask, what a session writes or makes is taken to be its own."""
    path = path.removesuffix("/.")
    if command.remote or not known(path) or any(copy.moved and within(copy.target, path) for copy in case.copies):
        return
    blind = case.workspace.blind
    upwards = lineage(case.workspace.real(path))
    for new_path in upwards[:1] if blind else upwards:
        if case.exists(new_path) or (blind and (case.strict or within(case.cwd, new_path))):
            break
        case.created.setdefault(new_path, command)


def _overwrite(case: Case, command: Command, words: list[str]) -> Iterator[Hit]:
    files = [word for word in words if word.lower() not in _SINKS]
    yield from replace(case, command, all_targets(case, command, files))


def replace(case: Case, command: Command, found: list[Target]) -> Iterator[Hit]:
    """Judge writing over some targets, and note the new ones."""
    found = [target for target in found if not _is_edit(case, command, target.path)]
    risky = [
        target
        for target in found
        if command.remote or zones.is_disk(target.path) or case.exists(target.path) is not False or target.glob
    ]
    if risky:
        hits = list(lose(case, command, risky, recursive=False, overwrite=True))
        yield from (hit for hit in hits if hit.decided or not case.strict)  # or in strict mode no file could be written
    for target in found:
        note_new(case, command, target.path)


def _is_edit(case: Case, command: Command, path: str) -> bool:
    """Whether the new content is made from the old, as in `jq . a > b && mv b a`."""
    commands = case.line.commands
    for earlier in commands[max(command.index - 30, 0) : command.index]:
        if not _may_read(earlier, path):
            continue
        if command.dialect == "powershell":
            return earlier.name in ("get-content", "gc", "cat") or "::read" in earlier.name
        if command.name in _COPIERS or command.name == "cat":
            redirects = (redirect for step in commands[earlier.index : command.index] for redirect in step.redirects)
            if any(redirect.replaces and redirect.target in command.args for redirect in redirects):
                return True
    return False


def _may_read(command: Command, path: str) -> bool:
    if command.name in ("git", "rm", "echo", "ls", "test", "[", "wc"):
        return False
    name = path.rpartition("/")[2]
    return any(arg.endswith(name) and command.path(arg) == path for arg in command.args)


def _permissions(case: Case, command: Command) -> Iterator[Hit]:
    given = options(command.args)
    is_recursive = given.has("-R", "--recursive")
    if not (is_recursive or "find" in command.via):
        return
    for target in all_targets(case, command, given.operands):
        if not is_recursive and (target.names or not target.picks):
            continue
        path = paths.canonical(target.path.removesuffix("/*") or "/")
        is_system = zones.is_top(path) and path not in ("/tmp", "/data")
        if is_system or (command.name == "chmod" and zones.in_home(path, case.home) == ""):
            what = f"the owners or permissions of everything in {case.name(path)}"
            yield Hit("files.permissions", what, paths=(path,))
