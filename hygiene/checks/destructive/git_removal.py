"""The git commands that delete untracked files and whole working trees."""

from collections.abc import Iterator, Sequence

from hygiene import paths
from hygiene.checks.destructive import tree
from hygiene.checks.destructive.case import Hit, lineage
from hygiene.checks.destructive.commits import History
from hygiene.checks.destructive.git_call import GitCase, pathspecs_of
from hygiene.checks.destructive.patterns import fits
from hygiene.checks.destructive.targets import targets
from hygiene.checks.destructive.tree import ANYWHERE, IGNORED, NOT_TRACKED, RESTORED, TRACKED, UNTRACKED, Tree
from hygiene.shell import known


def clean(call: GitCase) -> Iterator[Hit]:
    given, case = call.given, call.case
    if given.has("-n", "-i", "--interactive") or tree.all_stashed(
        case, call.command, NOT_TRACKED if given.has("-x", "-X") else frozenset((UNTRACKED,))
    ):
        return
    forced = given.has("-f", "--force") or call.config.get("clean.requireforce") == "false"
    asked = ("config", "--bool", "clean.requireForce")
    if not forced and (case.workspace.blind or call.history.ask(*asked, may_fail=True) != "false\n"):
        return
    pathspecs = pathspecs_of(call, given.operands or ["."])
    if pathspecs is None:
        return
    flags = [name for name, _ in given.given if name in ("-d", "-x", "-X", "-f", "--force")]
    flags += [f"--exclude={pattern}" for pattern in given.values("-e", "--exclude") if known(pattern)]
    # Naming a path makes git enter untracked folders, so none is named unless the line does.
    said = case.workspace.git_says(
        call.folder, "clean", "-n", *flags, "--", *(pathspecs if given.operands else ()), may_fail=True
    )
    doomed = {paths.canonical(_unquoted(name), call.folder) for name in _after("Would remove ", said)}
    state = Tree(case, call.command, call.folder, call.root, pathspecs)
    named = {paths.canonical(word, call.folder) for word in given.operands}

    def goes(path: str) -> bool:
        if state.codes.get(path) not in ("??", "!!"):  # an earlier step makes it untracked
            return UNTRACKED in state.content[path] or path.endswith(RESTORED)
        return any(folder in doomed for folder in lineage(path)) and not (path in named and case.is_own(path))

    lost = state.worth_keeping([path for path in state.at_risk(NOT_TRACKED) if goes(path)])
    yield from state.hits(call.rule, lost)


def _after(label: str, said: str) -> list[str]:
    """The rest of each line that starts with a label."""
    return [line.removeprefix(label) for line in said.split("\n") if line.startswith(label)]


def _unquoted(name: str) -> str:
    from hygiene.shell.bash_words import unescape

    return unescape(name[1:-1]) if name.startswith('"') else name


def submodules(call: GitCase, words: Sequence[str], places: frozenset[str]) -> Iterator[Hit]:
    """What is lost inside the submodules at or below some paths."""
    for folder in (paths.canonical(word, call.folder) for word in words if known(word)):
        for root in tree.submodules_in(call.case, call.root, folder):
            if call.case.workspace.root(root) == root:
                state = Tree(call.case, call.command, root, root)
                yield from state.hits(call.rule, state.worth_keeping(state.at_risk(places)))


def worktree(call: GitCase) -> Iterator[Hit]:
    given, case = call.given, call.case
    forced = given.has("-f", "--force")
    if call.verb == "submodule" and given.operands[:1] == ["update"] and forced:
        yield from submodules(call, given.operands[1:] or [call.root], TRACKED)
    action = "remove" if call.verb == "worktree" else "deinit"
    if given.operands[:1] != [action] or not (forced or (action == "remove" and not case.workspace.blind)):
        return
    if action == "deinit":
        chosen = [paths.canonical(word, call.folder) for word in given.operands[1:] or ["."]]
        roots = [root for path in chosen for root in tree.submodules_in(case, call.root, path)]
    else:
        listed = _after("worktree ", call.history.ask("worktree", "list", "--porcelain"))
        linked = [case.workspace.real(paths.canonical(path)) for path in listed[1:]]  # the first is the main one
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
    return any("*" in pattern and fits(path, pattern) for pattern in patterns)
