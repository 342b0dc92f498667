"""Copying, moving and mirroring: what they replace, and what they save."""

import re
from collections.abc import Iterator

from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Copy, Hit
from hygiene.checks.destructive.files import all_targets, lose, note_new, replace
from hygiene.checks.destructive.losses import Loss
from hygiene.checks.destructive.targets import Target, expanded, picks_by_name
from hygiene.shell import Command
from hygiene.shell.options import options, parameters

_MOVERS = ("mv", "move-item", "move", "mi")
_IN_A_REPOSITORY = ("files.overwrite", "files.ignored")
_RSYNC_VALUES = "-e --rsh --exclude --include --filter -f --exclude-from --files-from --chmod --port"


def copy(case: Case, command: Command) -> Iterator[Hit]:
    moved, workspace = command.name in _MOVERS, case.workspace
    words, careful = _operands(command, moved)
    ends = all_targets(case, command, words[-1:]) if words[1:] else []
    if len(ends) != 1:
        return
    if moved and ends[0].path == "/dev/null":
        yield from lose(case, command, all_targets(case, command, words[:-1]), True)
        return
    sees = not (workspace.blind or command.remote)
    pairs = list(_pairs(case, command, words, ends[0], sees))
    case.spend(len(pairs) * len(case.copies) // 8)
    replaced = []
    for source, target in pairs:
        restores = workspace.made(f"{target} > {source}") or any(
            (one.source, one.target) == (target, source) for one in case.copies
        )
        if not (careful or restores):
            replaced += _clashes(case, source, target, moved) if sees else [target]
    found = [Target(path, empty=ends[0].empty) for path in replaced]
    if command.remote or command.name == "ln":
        yield from replace(case, command, found)
        return
    made = [Copy(command, source, target, moved) for source, target in pairs]
    keeps_work = [one for one in made if moved and not case.is_own(one.source)]
    case.copies += keeps_work  # first, so that their new places are not taken for scratch files
    yield from replace(case, command, found)
    for one in made:
        if one not in keeps_work:
            if not case.exists(one.target):
                note_new(case, command, one.target)
                case.created[one.target + "/"] = command  # with all that is in it
            case.copies.append(one)
            case.created[f"{one.source} > {one.target}"] = command  # so that the backup may be put back


def _operands(command: Command, moved: bool) -> tuple[list[str], bool]:
    """With the destination last, and whether existing files are spared."""
    if command.dialect == "powershell":
        given = parameters(command.args, "path literalpath destination filter include exclude", "recurse force")
        words = given.values("path", "literalpath") + given.operands + given.values("destination")
        return words, moved and not given.has("force")
    valued = {"scp": "-i -P -o -F -J", "rsync": _RSYNC_VALUES}
    given = options(command.args, valued.get(command.name, "-t --target-directory -S"))
    if command.name in valued:  # their letters have other meanings
        far = re.match(r"[^/:]{2,}:", "".join(given.operands[-1:]))
        if far or given.has("--exclude", "--include", "--filter", "--files-from", "--remove-source-files"):
            return [], False
        return given.operands, given.has("-u", "--update", "--ignore-existing", "-b", "--backup")
    words = [word for word in given.operands if command.dialect == "bash" or not re.fullmatch(r"/-?\w", word)]
    words += [folder + "/" for folder in given.values("-t", "--target-directory")]
    unforced_link = command.name == "ln" and not given.has("-f", "--force")
    return words, unforced_link or given.has("-n", "--no-clobber", "-i", "-b", "--backup")


def _pairs(case: Case, command: Command, words: list[str], end: Target, sees: bool) -> Iterator[tuple[str, str]]:
    real = case.workspace.real if sees else str
    folder = real(end.path.removesuffix("/.") or "/")
    into = end.path.endswith("/.") or len(words) > 2 or case.created.get(folder, command).name == "mkdir"
    into = "-T" not in command.args and (into or (sees and case.workspace.kind(folder) == "folder"))
    for word in words[:-1]:
        for source in all_targets(case, command, [word]):
            written = source.path.removesuffix("/.")
            for path in [] if source.picks else expanded(case, written, False) if source.glob and sees else [written]:
                by_its_name = into and word != "." and not word.endswith("/" if command.name == "rsync" else "/.")
                yield real(path), f"{folder.rstrip('/')}/{path.rpartition('/')[2]}" if by_its_name else folder


def _clashes(case: Case, source: str, target: str, moved: bool) -> list[str]:
    """The files at a target that would be replaced by different ones."""
    workspace, found, waiting = case.workspace, [], [""]
    while waiting:
        below = waiting.pop()
        kinds = workspace.kind(source + below), workspace.kind(target + below)
        if kinds == ("folder", "folder") and not moved and not zones.is_cache(below):
            waiting += [f"{below}/{name}" for name in workspace.children(source + below)]
        elif kinds[0] != "folder" and (kinds[1] in ("file", "link") or zones.is_disk(target)):
            text = workspace.text(target + below)
            same = 0 < len(text) < 60_000 and "\ufffd" not in text and text == workspace.text(source + below)
            found += [] if same and not case.is_new(source) else [target + below]
    return found


def archive(case: Case, command: Command) -> None:
    """Packing files saves them, as a copy does."""
    args = command.args
    if command.name == "tar" and args and not args[0].startswith("-"):
        args = ["-" + args[0], *args[1:]]
    given = options(args, "-f --file -C" if command.name == "tar" else "")
    whole = given.has("-c", "--create") if command.name == "tar" else given.has("-r")
    if command.remote or not whole or given.has("-C", "-x", "-X", "-i", "--exclude", "--exclude-from"):
        return
    words = given.values("-f", "--file") + given.operands
    for end in all_targets(case, command, words[:1]):
        for source in all_targets(case, command, words[1:]) if not end.path.startswith("/dev/") else ():
            if not (source.glob or source.picks):
                case.copies.append(Copy(command, source.path.removesuffix("/."), end.path, False))


def sync(case: Case, command: Command) -> Iterator[Hit]:
    if command.name == "robocopy":
        switches = {arg.lower() for arg in command.args}
        if "/l" in switches or not switches & {"/mir", "/purge"}:
            return
        words, spared = [command.args[0] + "/", *command.args[1:2]], []
    else:
        given = options(command.args, _RSYNC_VALUES)
        deletes = any(name.startswith("--del") and name != "--delay-updates" for name, _ in given.given)
        if given.has("-n", "--list-only", "-b", "--backup"):
            return
        if not deletes:  # bringing a copy up to date is what it is for, so only work in a repository counts
            yield from (hit for hit in copy(case, command) if hit.decided and hit.rule in _IN_A_REPOSITORY)
            return
        words, spared = given.operands, [] if given.has("--delete-excluded") else given.values("--exclude")
    if len(words) < 2:
        return
    far = re.match(r"([^/:]{2,}):(.*)", words[-1])
    end = (far[2] if far[2].startswith("/") else "/home/user/" + far[2].lstrip("~/")) if far else words[-1]
    sources = [word for word in words[:-1] if "*" not in word]  # for a list of files, nothing is deleted
    ends = [end + "/" if word.endswith(("/", ".")) else f"{end}/{word.rpartition('/')[2]}" for word in sources]
    picks = picks_by_name([], spared, True, False) if spared else None
    found = [one._replace(picks=picks, named=False) for one in all_targets(case, command, ends)]
    hits = list(Loss(case, command, True, remote=far[1] if far else "").hits(found))
    if far and not hits and not all(zones.is_disposable(one.path) for one in found):
        hits = [Hit("files.sync", f"whatever is only in {command.show(words[-1])}")]
    yield from (hit._replace(rule="files.sync") for hit in hits)
