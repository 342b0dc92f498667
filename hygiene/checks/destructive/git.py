"""The git commands that overwrite the working tree."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from hygiene import paths
from hygiene.checks.destructive import git_refs, git_removal, tree
from hygiene.checks.destructive.case import Case, Hit
from hygiene.checks.destructive.git_call import GitCase, NoRepository, pathspecs_of
from hygiene.checks.destructive.tree import ANYWHERE, CONFLICTS, EDITED, IGNORED, NOT_TRACKED, STAGED, TRACKED, Tree
from hygiene.checks.workspace import Unsettled
from hygiene.shell import Command, known
from hygiene.shell.options import git_call, options


def judge(case: Case, command: Command) -> Iterator[Hit]:
    found = git_call(command)
    if not found or found.verb not in _VERBS:
        return
    rule, valued, handler = _VERBS[found.verb]
    place = case.place(command) if found.place == command.place else found.place
    yield from _guarded(
        GitCase(case, command, rule, found.verb, options(found.args, valued), place, found.config), handler
    )


def judge_reversal(case: Case, command: Command) -> Iterator[Hit]:
    """`patch`, which may be fed by git."""
    given = options(command.args, "-p -d")
    return _guarded(GitCase(case, command, "git.restore", "patch", given, case.place(command), {}), _reverse)


def _guarded(call: GitCase, handler: Callable[[GitCase], Iterator[Hit]]) -> Iterator[Hit]:
    try:
        for one in call.in_each_folder():
            with suppress(NoRepository):
                yield from handler(one)
    except Unsettled as error:
        yield Hit(call.rule, str(error), decided=False)


def _reverse(call: GitCase) -> Iterator[Hit]:
    """Applying `git diff` backwards is a restore."""
    source = git_call(call.command.feeder) if call.command.feeder else None
    if not (source and source.verb == "diff" and call.given.has("-R", "--reverse")):
        return
    asked = options(source.args)
    words = [word for word in asked.operands if word != "HEAD"]
    of_commits = len(words) > len(asked.after_dashes or ()) and (".." in words[0] or call.history.resolve(words[0]))
    if not (of_commits or call.given.has("--cached", "--check", "--stat")):
        shown = TRACKED if "HEAD" in asked.operands else frozenset((EDITED,))
        places = frozenset((STAGED,)) if asked.has("--cached", "--staged") else shown
        yield from _overwrite(call, words or None, places, "")


def _overwrite(call: GitCase, words: Sequence[str] | None, places: frozenset[str], source: str) -> Iterator[Hit]:
    """Tracked content is replaced, and so is any untracked file that `source` has."""
    if places and tree.all_stashed(call.case, call.command, places):
        return
    pathspecs = [] if words is None else pathspecs_of(call, words)
    if pathspecs is None:
        return
    tracked_only = source in ("", "HEAD") and places <= TRACKED
    state = Tree(call.case, call.command, call.folder, call.root, pathspecs, tracked_only)
    lost = state.at_risk(places)
    if words is not None and not source:  # git refuses a conflict, unless a side is chosen
        lost = [path for path in lost if state.codes.get(path) not in CONFLICTS]
    loose = state.at_risk(NOT_TRACKED if places else frozenset((IGNORED,))) if source else []
    # Even unforced, git deletes a staged new file whose folder is a file in the source.
    added = [] if places or not source else state.at_risk(frozenset((STAGED,)))
    if (loose or added) and (commit := call.history.resolve(source) or call.history.resolve(f"origin/{source}")):
        lost += [path for path in _in_the_way(call, state.worth_keeping(loose), commit) if path not in lost]
        lost += _in_the_way(call, added, commit, itself=False)
    yield from state.hits(call.rule, lost)
    if places and (call.verb == "rm" or call.given.has("--recurse-submodules")):
        yield from git_removal.submodules(call, words or [call.root], ANYWHERE if call.verb == "rm" else TRACKED)


def _in_the_way(call: GitCase, loose: list[str], commit: str, itself: bool = True) -> list[str]:
    """The untracked files where a commit has a file: at the same path, or in place of a folder above."""
    spots = {path: (paths.relative(path, call.root) or "").rstrip("/").split("/") for path in loose if "\n" not in path}
    asked = sorted({"/".join(parts[:count]) for parts in spots.values() for count in range(1, len(parts) + 1)})
    question = "".join(f"{commit}:{name}\n" for name in asked)
    kinds = call.history.ask("cat-file", "--batch-check=%(objecttype)", stdin=question).split("\n") if asked else []
    held = dict(zip(asked, kinds, strict=False))
    return [
        path
        for path, parts in spots.items()
        if held["/".join(parts)] == "tree"
        or any(held["/".join(parts[: at + 1])] == "blob" for at in range(len(parts) if itself else len(parts) - 1))
    ]


def _unstage(call: GitCase, words: list[str], may_name_a_commit: bool = False) -> Iterator[Hit]:
    """Unstaging loses nothing, unless lines were staged and have since left the file. A doubt is no reason to stop."""
    try:
        words = words[1:] if may_name_a_commit and words and call.history.resolve(words[0]) else words
        state = Tree(call.case, call.command, call.folder, call.root, pathspecs_of(call, words) or [])
        lost = []
        for path in state.at_risk(frozenset((STAGED,))):
            if state.codes.get(path) in ("MM", "AM", "MD", "AD"):
                name = paths.relative(path, call.root)
                staged, committed = (
                    call.history.ask("cat-file", "blob", f"{at}:{name}", may_fail=True) for at in (":0", "HEAD")
                )
                left = committed.split() + call.case.workspace.text(path).split()
                lost += [] if set(staged.split()) <= set(left) else [path]
        yield from state.hits(call.rule, lost)
    except Unsettled:
        return


def _reset(call: GitCase) -> Iterator[Hit]:
    given, target = call.given, (call.given.operands or ["HEAD"])[0]
    if any(len(name) > 3 and "--hard".startswith(name) for name, _ in given.given):
        yield from _overwrite(call, None, TRACKED, target)
    elif given.has("--merge"):
        state = Tree(call.case, call.command, call.folder, call.root)
        if not any(code in CONFLICTS for code in state.codes.values()):  # or it is how a merge is given up
            yield from _overwrite(call, None, frozenset((STAGED,)), target)
    elif given.has("--keep"):
        yield from _overwrite(call, None, frozenset(), target)
        yield from _unstage(call, [])
    else:
        if not given.has("--soft", "-p", "--patch"):
            yield from _unstage(call, given.operands, may_name_a_commit=True)
        return
    if target not in ("HEAD", "@"):
        yield from call.history.hits(call.rule, call.history.left_by_move(target), "HEAD")


def _checkout(call: GitCase) -> Iterator[Hit]:
    given, blind = call.given, call.case.workspace.blind or bool(call.command.remote)
    if given.has("-p", "--patch") and not (call.command.feeder or call.command.stdin):
        return
    words, files = given.operands, given.after_dashes if call.verb == "checkout" else None
    branching = call.verb == "switch" or given.has("-b", "-B", "--orphan", "--detach", "-t", "--track")
    if files is not None:
        words = words[: len(words) - len(files)]
    elif words and not branching:
        if blind:
            is_revision = not _looks_like_a_path(words[0])
        else:
            is_revision = bool(call.history.resolve(words[0])) or (not words[1:] and _names_a_branch(call, words[0]))
        words, files = (words[:1], words[1:]) if is_revision else ([], words)
    source = words[0] if words else ""
    if files or given.has("--pathspec-from-file"):
        if not (blind and given.has("--ours", "--theirs")):
            yield from _overwrite(call, files or [], TRACKED if source else frozenset((EDITED,)), source)
        return
    if given.has("-f", "--force", "--discard-changes"):
        yield from _overwrite(call, None, TRACKED, source or "HEAD")
    elif source and not blind:
        try:  # git itself protects all but ignored files here, so a doubt is no reason to stop
            yield from _overwrite(call, None, frozenset(), source)
        except Unsettled:
            return
    if moved := given.value("-B", "-C", "--force-create"):
        lost = call.history.left_by_move(source or "HEAD", moved)
        yield from call.history.hits("git.branch", lost, f"refs/heads/{moved}")


def _looks_like_a_path(word: str) -> bool:
    ending = word.rpartition("/")[2].rpartition(".")
    return word.startswith((".", ":")) or word.endswith("/") or "*" in word or bool(ending[1] and ending[2].isalpha())


def _names_a_branch(call: GitCase, word: str) -> bool:
    if known(word):
        return not call.case.workspace.kind(paths.canonical(word, call.folder)) and not _looks_like_a_path(word)
    sources = [hole.source.text for _, hole in call.case.line.holes_in(word) if hole.source]
    return not any(sign in text for text in sources for sign in ("--name-only", "ls-files", "find "))


def _restore(call: GitCase) -> Iterator[Hit]:
    given = call.given
    staged = given.has("-S", "--staged")
    if given.has("-p", "--patch") and not call.command.feeder:
        return
    if staged and not given.has("-W", "--worktree"):
        yield from _unstage(call, given.operands)
        return
    source = given.value("-s", "--source") or ("HEAD" if staged else "")
    yield from _overwrite(call, given.operands, TRACKED if staged else frozenset((EDITED,)), source)


def _remove(call: GitCase) -> Iterator[Hit]:
    given = call.given
    if not given.has("-f", "--force") or given.has("-n"):
        return
    if given.has("--cached"):
        yield from _unstage(call, given.operands)
    elif call.verb == "rm":
        yield from _overwrite(call, given.operands, TRACKED, "")
    elif call.case.workspace.kind(paths.canonical("".join(given.operands[-1:]), call.folder)) == "file":
        yield from _overwrite(call, given.operands[-1:], ANYWHERE, "")


def _plumbing(call: GitCase) -> Iterator[Hit]:
    given = call.given
    if call.verb == "read-tree" and given.has("-u") and given.has("--reset"):
        yield from _overwrite(call, None, TRACKED, (given.operands or ["HEAD"])[-1])
    elif call.verb == "checkout-index" and given.has("-f", "--force") and not given.has("--prefix"):
        yield from _overwrite(call, given.operands or ["."], frozenset((EDITED,)), "")


_VERBS: dict[str, tuple[str, str, Callable[[GitCase], Iterator[Hit]]]] = {
    "reset": ("git.reset", "", _reset),
    "read-tree": ("git.reset", "", _plumbing),
    "checkout": ("git.checkout", "-b -B --orphan", _checkout),
    "checkout-index": ("git.checkout", "", _plumbing),
    "switch": ("git.checkout", "-c -C --create --force-create --orphan", _checkout),
    "restore": ("git.restore", "-s --source", _restore),
    "apply": ("git.restore", "-p", _reverse),
    "fetch": ("git.branch", "--depth -j", git_refs.fetch),
    "rm": ("git.rm", "", _remove),
    "mv": ("git.rm", "", _remove),
    "clean": ("git.clean", "-e --exclude", git_removal.clean),
    "worktree": ("git.worktree", "", git_removal.worktree),
    "submodule": ("git.worktree", "", git_removal.worktree),
    "stash": ("git.stash", "-m --message", git_refs.stash),
    "branch": ("git.branch", "", git_refs.branch),
    "update-ref": ("git.branch", "-m", git_refs.update_ref),
    "reflog": ("git.expire", "", git_refs.expire),
    "gc": ("git.expire", "", git_refs.prune),
    "prune": ("git.expire", "--expire", git_refs.prune),
    "push": ("git.force-push", "-o --push-option --repo --receive-pack", git_refs.push),
}
