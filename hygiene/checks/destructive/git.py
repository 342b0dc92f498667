"""The git commands that overwrite the working tree."""

from collections.abc import Callable, Iterator, Sequence

from hygiene import paths
from hygiene.checks.destructive import git_refs, tree
from hygiene.checks.destructive.case import Case, Hit, lineage, within
from hygiene.checks.destructive.commits import History
from hygiene.checks.destructive.git_refs import Call
from hygiene.checks.destructive.tree import (
    ANYWHERE,
    CONFLICTS,
    EDITED,
    IGNORED,
    RESTORED,
    STAGED,
    TRACKED,
    UNTRACKED,
    Tree,
)
from hygiene.checks.workspace import Unsettled
from hygiene.shell import Command, known
from hygiene.shell.options import git_call, options

_UNTRACKED = frozenset((UNTRACKED, IGNORED))


def judge(case: Case, command: Command) -> Iterator[Hit]:
    found = git_call(command)
    if not found or found.verb not in _VERBS:
        return
    rule, valued, handler = _VERBS[found.verb]
    place = case.place(command) if found.place == command.place else found.place
    call = Call(case, command, rule, found.verb, options(found.args, valued), place, found.config)
    try:
        yield from handler(call)
    except git_refs.NoRepository:
        return
    except Unsettled as error:
        yield Hit(rule, str(error), decided=False)


def _pathspecs(call: Call, words: Sequence[str]) -> list[str] | None:
    """None if there is nothing to match. A word that cannot be known may be any path."""
    from hygiene.checks.destructive.targets import targets

    made = []
    for word in words:
        if known(word):
            word = word.replace("\\", "/") if call.command.dialect != "bash" else word
            outside = not word.startswith(":") and not within(
                call.case.workspace.real(paths.canonical(word, call.folder)), call.root
            )
            made += [word] if word and not outside else []
        elif all(hole.kind in ("opaque", "output") for _, hole in call.case.line.holes_in(word)):
            found = targets(call.case, call.command, word, call.folder)
            sources = [hole.source for _, hole in call.case.line.holes_in(word) if hole.source]
            listed_by_git = any(source.words[:2] in (["git", "ls-files"], ["git", "diff"]) for source in sources)
            made += [one.path for one in found if within(one.path, call.root)] or [":/"] * (not listed_by_git)
        else:
            made += [
                one.path for one in targets(call.case, call.command, word, call.folder) if within(one.path, call.root)
            ]
    return [":/"] if len(made) > 500 or call.given.has("--pathspec-from-file") else made or None


def _overwrite(call: Call, words: Sequence[str] | None, places: frozenset[str], source: str) -> Iterator[Hit]:
    """Tracked content is replaced, and so is any untracked file that `source` has."""
    if places and tree.all_stashed(call.case, call.command, places):
        return
    pathspecs = [] if words is None else _pathspecs(call, words)
    if pathspecs is None:
        return
    state = Tree(call.case, call.command, call.folder, call.root, pathspecs)
    lost = state.at_risk(places)
    if words is not None and not source:  # git refuses a conflict, unless a side is chosen
        lost = [path for path in lost if state.codes.get(path) not in CONFLICTS]
    loose = state.at_risk(_UNTRACKED if places else frozenset((IGNORED,))) if source else []
    # Even unforced, git deletes a staged new file whose folder is a file in the source.
    added = [] if places or not source else state.at_risk(frozenset((STAGED,)))
    if (loose or added) and (commit := call.history.resolve(source) or call.history.resolve(f"origin/{source}")):
        lost += [path for path in _in_the_way(call, state.worth_keeping(loose), commit) if path not in lost]
        lost += _in_the_way(call, added, commit, itself=False)
    yield from state.hits(call.rule, lost)


def _in_the_way(call: Call, loose: list[str], commit: str, itself: bool = True) -> list[str]:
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
        or any(held["/".join(parts[: at + 1])] == "blob" for at in range(len(parts) - (not itself)))
    ]


def _reset(call: Call) -> Iterator[Hit]:
    if not any(len(name) > 3 and "--hard".startswith(name) for name, _ in call.given.given):
        return
    target = (call.given.operands or ["HEAD"])[0]
    yield from _overwrite(call, None, TRACKED, target)
    if target not in ("HEAD", "@"):
        yield from call.history.hits(call.rule, call.history.left_by_move(target), "HEAD")


def _checkout(call: Call) -> Iterator[Hit]:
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


def _names_a_branch(call: Call, word: str) -> bool:
    if known(word):
        return not call.case.workspace.kind(paths.canonical(word, call.folder)) and not _looks_like_a_path(word)
    sources = [hole.source.text for _, hole in call.case.line.holes_in(word) if hole.source]
    return not any(sign in text for text in sources for sign in ("--name-only", "ls-files", "find "))


def _restore(call: Call) -> Iterator[Hit]:
    given = call.given
    staged = given.has("-S", "--staged")
    if (staged and not given.has("-W", "--worktree")) or (given.has("-p", "--patch") and not call.command.feeder):
        return
    source = given.value("-s", "--source") or ("HEAD" if staged else "")
    yield from _overwrite(call, given.operands, TRACKED if staged else frozenset((EDITED,)), source)


def _remove(call: Call) -> Iterator[Hit]:
    if call.given.has("-f", "--force") and not call.given.has("--cached", "-n"):
        yield from _overwrite(call, call.given.operands, TRACKED, "")


def _plumbing(call: Call) -> Iterator[Hit]:
    given = call.given
    if call.verb == "read-tree" and given.has("-u") and given.has("--reset"):
        yield from _overwrite(call, None, TRACKED, (given.operands or ["HEAD"])[-1])
    elif call.verb == "checkout-index" and given.has("-f", "--force") and not given.has("--prefix"):
        yield from _overwrite(call, given.operands or ["."], frozenset((EDITED,)), "")


def _clean(call: Call) -> Iterator[Hit]:
    given, case = call.given, call.case
    if given.has("-n", "-i", "--interactive") or tree.all_stashed(
        case, call.command, _UNTRACKED if given.has("-x", "-X") else frozenset((UNTRACKED,))
    ):
        return
    forced = given.has("-f", "--force") or call.config.get("clean.requireforce") == "false"
    asked = ("config", "--bool", "clean.requireForce")
    if not forced and (case.workspace.blind or call.history.ask(*asked, may_fail=True) != "false\n"):
        return
    pathspecs = _pathspecs(call, given.operands or ["."])
    if pathspecs is None:
        return
    flags = [name for name, _ in given.given if name in ("-d", "-x", "-X", "-f", "--force")]
    flags += [f"--exclude={pattern}" for pattern in given.values("-e", "--exclude") if known(pattern)]
    # Naming a path makes git enter untracked folders, so none is named unless the line does.
    said = case.workspace.git_says(
        call.folder, "clean", "-n", *flags, "--", *pathspecs * bool(given.operands), may_fail=True
    )
    doomed = {
        paths.canonical(_unquoted(line[13:]), call.folder)
        for line in said.split("\n")
        if line.startswith("Would remove ")
    }
    state = Tree(case, call.command, call.folder, call.root, pathspecs)
    named = {paths.canonical(word, call.folder) for word in given.operands}

    def goes(path: str) -> bool:
        if state.codes.get(path) not in ("??", "!!"):  # an earlier step makes it untracked
            return UNTRACKED in state.content[path] or path.endswith(RESTORED)
        return any(folder in doomed for folder in lineage(path)) and not (path in named and case.is_own(path))

    lost = state.worth_keeping([path for path in state.at_risk(_UNTRACKED) if goes(path)])
    yield from state.hits(call.rule, lost)


def _unquoted(name: str) -> str:
    from hygiene.shell.bash_words import unescape

    return unescape(name[1:-1]) if name.startswith('"') else name


def _worktree(call: Call) -> Iterator[Hit]:
    from hygiene.checks.destructive.targets import targets

    given, case = call.given, call.case
    forced = given.has("-f", "--force")
    action = "remove" if call.verb == "worktree" else "deinit"
    if given.operands[:1] != [action] or not (forced or (action == "remove" and not case.workspace.blind)):
        return
    if action == "deinit":
        chosen = [paths.canonical(word, call.folder) for word in given.operands[1:] or ["."]]
        roots = [root for path in chosen for root in tree.submodules_in(case, call.root, path)]
    else:
        listing = call.history.ask("worktree", "list", "--porcelain").split("\n")
        linked = [case.workspace.real(paths.canonical(line[9:])) for line in listing if line.startswith("worktree ")][
            1:
        ]
        roots = []
        for word in given.operands[1:]:
            named = [case.workspace.real(one.path) for one in targets(case, call.command, word, call.folder)]
            unknown = not named and forced
            roots += [
                path
                for path in linked
                if unknown or path in named or path.endswith(f"/{word}") or _globbed(path, named)
            ]
    for root in roots:
        if case.workspace.root(root) == root:
            state = Tree(case, call.command, root, root)
            yield from state.hits(
                call.rule, state.worth_keeping(state.at_risk(ANYWHERE if forced else frozenset((IGNORED,))))
            )
            history = History(case, call.command, root)
            if action == "remove" and not history.branch:
                yield from history.hits(call.rule, history.left_by_move(""), "HEAD")


def _globbed(path: str, patterns: list[str]) -> bool:
    from fnmatch import fnmatchcase

    return any("*" in pattern and fnmatchcase(path, pattern) for pattern in patterns)


_VERBS: dict[str, tuple[str, str, Callable[[Call], Iterator[Hit]]]] = {
    "reset": ("git.reset", "", _reset),
    "read-tree": ("git.reset", "", _plumbing),
    "checkout": ("git.checkout", "-b -B --orphan", _checkout),
    "checkout-index": ("git.checkout", "", _plumbing),
    "switch": ("git.checkout", "-c -C --create --force-create --orphan", _checkout),
    "restore": ("git.restore", "-s --source", _restore),
    "rm": ("git.rm", "", _remove),
    "clean": ("git.clean", "-e --exclude", _clean),
    "worktree": ("git.worktree", "", _worktree),
    "submodule": ("git.worktree", "", _worktree),
    "stash": ("git.stash", "-m --message", git_refs.stash),
    "branch": ("git.branch", "", git_refs.branch),
    "update-ref": ("git.branch", "-m", git_refs.update_ref),
    "reflog": ("git.expire", "", git_refs.expire),
    "gc": ("git.expire", "", git_refs.prune),
    "prune": ("git.expire", "--expire", git_refs.prune),
    "push": ("git.force-push", "-o --push-option --repo --receive-pack", git_refs.push),
}
