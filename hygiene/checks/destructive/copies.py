"""Copying, moving and mirroring: what they replace, and what they save."""

import re
from collections.abc import Iterator

from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Copy, Hit, backup_key
from hygiene.checks.destructive.clashes import clashes, collisions, moves_the_system
from hygiene.checks.destructive.files import lose, note_new, replace
from hygiene.checks.destructive.losses import LossFinder
from hygiene.checks.destructive.targets import Target, all_targets, expanded, picks_by_name
from hygiene.shell import Command
from hygiene.shell.options import Options, options, parameters

_MOVERS = ("mv", "move-item", "move", "mi")
_IN_A_REPOSITORY = ("files.overwrite", "files.ignored")
_RSYNC_VALUES = "-e --rsh --exclude --include --filter -f --exclude-from --files-from --chmod --port"


def copy(case: Case, command: Command) -> Iterator[Hit]:
    """Judge what a copy, move or link replaces, and note what it saves."""
    moved = command.name in _MOVERS
    words, careful = _operands(command, moved)
    ends = all_targets(case, command, words[-1:]) if len(words) > 1 else []
    if moved and len(words) > 1:
        yield from moves_the_system(case, command, words[:-1])
    if len(ends) > 1 and len(words) == 2:
        yield from _copy_each(case, command, all_targets(case, command, words[:1]), ends, careful)
    if len(ends) != 1:
        return
    end = ends[0]
    if moved and end.path == "/dev/null":
        yield from lose(case, command, all_targets(case, command, words[:-1]), recursive=True)
        return
    sees = not (case.workspace.blind or command.remote)
    made = [
        Copy(command, source=source, target=target, moved=moved)
        for source, target in _pairs(case, command, words, end, sees)
    ]
    case.spend(len(made) * len(case.copies) // 8)
    replaced = [Target(path, empty=end.empty) for path in _replaced(case, made, careful, sees)]
    if command.remote or command.name == "ln" or _excluded(case, command):  # none of these makes a whole copy
        yield from replace(case, command, replaced)
        return
    if not careful:
        yield from collisions(case, command, made)
    yield from _replace_and_note(case, command, replaced, made)


def _copy_each(case: Case, command: Command, sources: list[Target], ends: list[Target], careful: bool) -> Iterator[Hit]:
    """Judge a copy whose two operands both vary with a list of names, as in `cp "../other/$f" "$f"`."""
    if careful or len(sources) != len(ends) or case.workspace.blind or command.remote:
        return
    replaced = []
    for source, end in zip(sources, ends, strict=True):
        if not (end.picks or end.glob):
            replaced += clashes(case, source.path, end.path, moved=command.name in _MOVERS)
    yield from lose(case, command, [Target(path, named=False) for path in replaced], recursive=False, overwrite=True)


def _excluded(case: Case, command: Command) -> list[str]:
    """The patterns of the names that `rsync` leaves out."""
    if command.name != "rsync":
        return []
    given = options(command.args, _RSYNC_VALUES)
    patterns = given.values("--exclude") + [rule.partition(" ")[2] for rule in given.values("--filter", "-f")]
    for file in given.values("--exclude-from"):
        patterns += case.workspace.text(command.path(file)).split() or [file]
    return patterns


def _replaced(case: Case, made: list[Copy], careful: bool, sees: bool) -> Iterator[str]:
    for new in made:
        if careful or _restores_backup(case, new):
            continue
        if sees:
            yield from clashes(case, new.source, new.target, new.moved, _excluded(case, new.command))
        else:
            yield new.target


def _restores_backup(case: Case, new: Copy) -> bool:
    if case.workspace.made(backup_key(new.target, new.source)):
        return True
    return any(earlier.source == new.target and earlier.target == new.source for earlier in case.copies)


def _replace_and_note(case: Case, command: Command, replaced: list[Target], made: list[Copy]) -> Iterator[Hit]:
    moved_work = [new for new in made if new.moved and not case.is_own(new.source)]
    case.copies += moved_work  # first, so that their new places are not taken for scratch files
    yield from replace(case, command, replaced)
    for new in made:
        if new in moved_work:
            continue
        if not case.exists(new.target):
            note_new(case, command, new.target)
            case.created[new.target + "/"] = command  # with all that is in it
        case.copies.append(new)
        case.created[backup_key(new.source, new.target)] = command


def _operands(command: Command, moved: bool) -> tuple[list[str], bool]:
    """The operands with the destination last, and whether existing files are spared."""
    if command.dialect == "powershell":
        given = parameters(command.args, "path literalpath destination filter include exclude", "recurse force")
        words = given.values("path", "literalpath") + given.operands + given.values("destination")
        return words, moved and not given.has("force")
    valued = {"scp": "-i -P -o -F -J", "rsync": _RSYNC_VALUES}
    given = options(command.args, valued.get(command.name, "-t --target-directory -S"))
    if command.name in valued:  # their letters have other meanings
        far = re.match(r"[^/:]{2,}:", "".join(given.operands[-1:]))
        only_excludes = all(rule.startswith(("- ", "exclude ")) for rule in given.values("--filter", "-f"))
        if far or not only_excludes or given.has("--include", "--files-from", "--remove-source-files"):
            return [], False
        return given.operands, given.has("-u", "--update", "--ignore-existing", "-b", "--backup")
    words = [word for word in given.operands if command.dialect == "bash" or not re.fullmatch(r"/-?\w", word)]
    words += [folder + "/" for folder in given.values("-t", "--target-directory")]
    unforced_link = command.name == "ln" and not given.has("-f", "--force")
    return words, unforced_link or given.has("-n", "--no-clobber", "-i", "-b", "--backup")


def _pairs(case: Case, command: Command, words: list[str], end: Target, sees: bool) -> Iterator[tuple[str, str]]:
    """Each source, with the path that it gets."""
    real = case.workspace.real if sees else str
    folder = real(end.path.removesuffix("/.") or "/")
    is_folder = end.path.endswith("/.") or len(words) > 2 or case.created.get(folder, command).name == "mkdir"
    into = "-T" not in command.args and (is_folder or (sees and case.workspace.kind(folder) == "folder"))
    contents_only = "/" if command.name == "rsync" else "/."
    for word in words[:-1]:
        keeps_name = into and word != "." and not word.endswith(contents_only)
        for path in _sources(case, command, word, sees):
            name = path.rpartition("/")[2]
            yield real(path), f"{folder.rstrip('/')}/{name}" if keeps_name else folder


def _sources(case: Case, command: Command, word: str, sees: bool) -> Iterator[str]:
    for source in all_targets(case, command, [word]):
        if source.picks:
            continue
        path = source.path.removesuffix("/.")
        yield from expanded(case, path, hidden=False) if source.glob and sees else [path]


def tar_options(command: Command) -> Options:
    args = command.args
    if args and not args[0].startswith("-"):
        args = ["-" + args[0], *args[1:]]
    return options(args, "-f --file -C --directory --exclude")


def archive(case: Case, command: Command) -> None:
    """Note the files that `tar` or `zip` packs, which saves them as a copy does."""
    given = tar_options(command) if command.name == "tar" else options(command.args)
    whole = given.has("-c", "--create") if command.name == "tar" else given.has("-r")
    if command.remote or not whole or given.has("-C", "-x", "-X", "-i", "--exclude", "--exclude-from"):
        return
    words = given.values("-f", "--file") + given.operands
    for end in all_targets(case, command, words[:1]):
        if end.path.startswith("/dev/"):
            continue
        for source in all_targets(case, command, words[1:]):
            if not (source.glob or source.picks):
                case.copies.append(Copy(command, source=source.path.removesuffix("/."), target=end.path, moved=False))


def sync(case: Case, command: Command) -> Iterator[Hit]:
    """Judge `rsync` and `robocopy`, which may delete whatever the source lacks."""
    if command.name == "robocopy":
        switches = {arg.lower().replace("//", "/") for arg in command.args}  # Git Bash needs the slash doubled
        if "/l" not in switches and switches & {"/mir", "/purge"}:
            yield from _mirror(case, command, [command.args[0] + "/", *command.args[1:2]], spared=[])
        return
    given = options(command.args, _RSYNC_VALUES)
    if given.has("-n", "--list-only", "-b", "--backup"):
        return
    if any(name.startswith("--del") and name != "--delay-updates" for name, _ in given.given):
        spared = [] if given.has("--delete-excluded") else given.values("--exclude")
        yield from _mirror(case, command, given.operands, spared)
    else:  # bringing a copy up to date is what it is for, so only work in a repository counts
        yield from (hit for hit in copy(case, command) if hit.decided and hit.rule in _IN_A_REPOSITORY)


def _mirror(case: Case, command: Command, words: list[str], spared: list[str]) -> Iterator[Hit]:
    """Judge emptying the destination, which is the last word, of all but the spared names."""
    if len(words) < 2:
        return
    host, end = _host_and_path(words[-1])
    sources = [word for word in words[:-1] if "*" not in word]  # for a list of files, nothing is deleted
    ends = [end + "/" if word.endswith(("/", ".")) else f"{end}/{word.rpartition('/')[2]}" for word in sources]
    picks = picks_by_name([], spared, deep=True, files=False) if spared else None
    found = [target._replace(picks=picks, named=False) for target in all_targets(case, command, ends)]
    hits = list(LossFinder(case, command, recursive=True, remote=host).hits(found))
    if host and not hits and not all(zones.is_disposable(target.path) for target in found):
        hits = [Hit("files.sync", f"whatever is only in {command.show(words[-1])}")]
    yield from (hit._replace(rule="files.sync") for hit in hits)


def _host_and_path(word: str) -> tuple[str, str]:
    """Split `host:path`. The host is "" for a path on this machine."""
    far = re.match(r"([^/:]{2,}):(.*)", word)
    if not far:
        return "", word
    host, path = far.groups()
    return host, path if path.startswith("/") else "/home/user/" + path.lstrip("~/")
