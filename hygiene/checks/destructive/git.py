"""The table of git's destructive verbs, and the judges of those that overwrite the working tree."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from hygiene import paths
from hygiene.checks.destructive import git_conflicts, git_push, git_refs, git_removal, git_stash
from hygiene.checks.destructive.case import Case, Hit
from hygiene.checks.destructive.git_call import GitCase, NoRepository
from hygiene.checks.destructive.git_overwrite import overwrite, unstage
from hygiene.checks.destructive.tree import ANYWHERE, EDITED, STAGED, TRACKED
from hygiene.checks.workspace import Unsettled
from hygiene.shell import Command, known
from hygiene.shell.options import git_call, options


def judge(case: Case, command: Command) -> Iterator[Hit]:
    """Judge a git command with the function that its verb has in the table."""
    found = git_call(command)
    if not found or found.verb not in _VERBS:
        return
    rule, valued, handler = _VERBS[found.verb]
    place = case.place(command) if found.place == command.place else found.place
    given = options(found.args, valued)
    call = GitCase(case, command, rule=rule, verb=found.verb, given=given, place=place, config=found.config)
    yield from _guarded(call, handler)


def judge_reversal(case: Case, command: Command) -> Iterator[Hit]:
    """Judge `patch`, which may be fed by git."""
    given = options(command.args, "-p -d")
    call = GitCase(case, command, rule="git.restore", verb="patch", given=given, place=case.place(command), config={})
    return _guarded(call, _reverse)


def _guarded(call: GitCase, handler: Callable[[GitCase], Iterator[Hit]]) -> Iterator[Hit]:
    try:
        for call_in_folder in call.in_each_folder():
            with suppress(NoRepository):
                yield from handler(call_in_folder)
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
        yield from overwrite(call, words or None, places, "")


def _reset(call: GitCase) -> Iterator[Hit]:
    given, target = call.given, (call.given.operands or ["HEAD"])[0]
    if any(len(name) > 3 and "--hard".startswith(name) for name, _ in given.given):
        yield from overwrite(call, None, TRACKED, target)
    elif given.has("--merge"):
        state = call.tree()
        if state.has_conflict:  # then it is how a merge is given up
            yield from state.hits(call.rule, git_conflicts.resolved_by_hand(call, state, state.at_risk(TRACKED)))
        else:
            yield from overwrite(call, None, frozenset((STAGED,)), target)
    elif given.has("--keep"):
        yield from overwrite(call, None, frozenset(), target)
        yield from unstage(call, [])
    else:
        if not given.has("--soft", "-p", "--patch"):
            yield from unstage(call, given.operands, may_name_a_commit=True)
        return
    if target not in ("HEAD", "@"):
        yield from call.history.hits(call.rule, call.history.left_by_move(target), "HEAD")


def _checkout(call: GitCase) -> Iterator[Hit]:
    given = call.given
    if given.has("-p", "--patch") and not (call.command.feeder or call.command.stdin):
        return
    source, files = _revision_and_files(call)
    if not (files or given.has("--pathspec-from-file")):
        yield from _switch(call, source)
    elif not (_is_blind(call) and given.has("--ours", "--theirs")):
        yield from overwrite(call, files, TRACKED if source else frozenset((EDITED,)), source)


def _is_blind(call: GitCase) -> bool:
    return call.case.workspace.blind or bool(call.command.remote)


def _revision_and_files(call: GitCase) -> tuple[str, list[str]]:
    """Split the operands of `checkout` or `switch`. The revision is "" if none is named."""
    given, words = call.given, call.given.operands
    if not words:
        return "", []
    if call.verb == "checkout" and given.after_dashes is not None:
        names_a_revision = len(words) > len(given.after_dashes)
        return words[0] if names_a_revision else "", given.after_dashes
    if call.verb == "switch" or given.has("-b", "-B", "--orphan", "--detach", "-t", "--track"):
        return words[0], []
    if _is_blind(call):
        is_revision = not _looks_like_a_path(words[0])
    else:
        is_revision = bool(call.history.resolve(words[0])) or (len(words) == 1 and _names_a_branch(call, words[0]))
    return (words[0], words[1:]) if is_revision else ("", words)


def _switch(call: GitCase, source: str) -> Iterator[Hit]:
    """Judge checking out a whole revision."""
    if call.given.has("-f", "--force", "--discard-changes"):
        yield from overwrite(call, None, TRACKED, source or "HEAD")
    elif source and not _is_blind(call):
        try:  # git itself protects all but ignored files here, so a doubt is no reason to stop
            yield from overwrite(call, None, frozenset(), source)
        except Unsettled:
            return
    moved = call.given.value("-B", "-C", "--force-create")
    if moved:
        lost = call.history.left_by_move(source or "HEAD", moved)
        yield from call.history.hits("git.branch", lost, f"refs/heads/{moved}")


def _looks_like_a_path(word: str) -> bool:
    ending = word.rpartition("/")[2].rpartition(".")
    return word.startswith((".", ":")) or word.endswith("/") or "*" in word or bool(ending[1] and ending[2].isalpha())


def _names_a_branch(call: GitCase, word: str) -> bool:
    if known(word):
        return not call.case.workspace.kind(paths.canonical(word, call.folder)) and not _looks_like_a_path(word)
    sources = [source.text for source in call.case.sources_of(word)]
    return not any(sign in text for text in sources for sign in ("--name-only", "ls-files", "find "))


def _restore(call: GitCase) -> Iterator[Hit]:
    given = call.given
    staged = given.has("-S", "--staged")
    if given.has("-p", "--patch") and not call.command.feeder:
        return
    if staged and not given.has("-W", "--worktree"):
        yield from unstage(call, given.operands)
        return
    source = given.value("-s", "--source") or ("HEAD" if staged else "")
    yield from overwrite(call, given.operands, TRACKED if staged else frozenset((EDITED,)), source)


def _remove(call: GitCase) -> Iterator[Hit]:
    given = call.given
    if not given.has("-f", "--force") or given.has("-n"):
        return
    if given.has("--cached"):
        yield from unstage(call, given.operands)
    elif call.verb == "rm":
        yield from overwrite(call, given.operands, TRACKED, "")
    elif call.case.workspace.kind(paths.canonical("".join(given.operands[-1:]), call.folder)) == "file":
        yield from overwrite(call, given.operands[-1:], ANYWHERE, "")


def _plumbing(call: GitCase) -> Iterator[Hit]:
    given = call.given
    if call.verb == "read-tree" and given.has("-u") and given.has("--reset"):
        yield from overwrite(call, None, TRACKED, (given.operands or ["HEAD"])[-1])
    elif call.verb == "checkout-index" and given.has("-f", "--force") and not given.has("--prefix"):
        yield from overwrite(call, given.operands or ["."], frozenset((EDITED,)), "")


# For each verb: its rule, the options that take a value, and its judge.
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
    "submodule": ("git.worktree", "", git_removal.submodule),
    "stash": ("git.stash", "-m --message", git_stash.stash),
    "branch": ("git.branch", "", git_refs.branch),
    "update-ref": ("git.branch", "-m", git_refs.update_ref),
    "refs": ("git.branch", "--message", git_refs.refs),
    **dict.fromkeys(("merge", "rebase", "cherry-pick", "revert", "am"), ("git.abort", "", git_conflicts.give_up)),
    "reflog": ("git.expire", "", git_refs.expire),
    "gc": ("git.expire", "", git_refs.prune),
    "prune": ("git.expire", "--expire", git_refs.prune),
    "push": ("git.force-push", "-o --push-option --repo --receive-pack", git_push.push),
}
