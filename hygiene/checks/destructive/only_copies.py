"""Finding the files of which there is no other copy, and gathering them so that one hit names many."""

from collections.abc import Iterator
from functools import partial

from hygiene import paths
from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import MOST_FILES, Case, Hit, lineage, listed, within
from hygiene.checks.destructive.protected import ProtectedPlaces
from hygiene.checks.destructive.targets import Target
from hygiene.checks.destructive.tree import ANYWHERE, TRACKED, Tree, holds_work, submodules_in

_HISTORY = ("HEAD", "objects/pack/a.pack")  # stand for all that .git holds


class InRepositories:
    """The uncommitted work that a command's targets hold."""

    def __init__(self, places: ProtectedPlaces, rule: str) -> None:
        self.places, self.rule = places, rule
        self.case, self.command, self.workspace = places.case, places.command, places.workspace
        self._trees: dict[tuple[str, str], Tree] = {}
        self._lost: dict[Tree, list[str]] = {}

    def add(self, target: Target, root: str, whole_tree: bool) -> Iterator[Hit]:
        """Gather a target's uncommitted files. A repository or submodule that goes with it is a hit at once."""
        path, case = target.path, self.case
        kind = self.workspace.kind(path)
        if not kind or (kind == "folder" and not (self.places.recursive or target.picks)):
            return
        if self._takes_history(target, root):
            if within(case.cwd, root) or holds_work(case, self.command, root):
                yield self.places.hit("files.repository", path, f"the repository at {case.name(root)}")
            return
        self._gather(target, self._tree(root, path, whole_tree), is_folder=kind == "folder")
        if kind != "folder":
            return
        for module in submodules_in(case, root, path):
            if self._takes(target, module + "/"):
                yield from self._in_submodule(module)

    def _in_submodule(self, module: str) -> Iterator[Hit]:
        if not holds_work(self.case, self.command, module):
            return
        if self.workspace.kind(module + "/.git") == "folder":  # its history would go too
            yield self.places.hit(self.rule, module, f"the work in the submodule {self.case.name(module)}")
            return
        tree = Tree(self.case, self.command, folder=module, root=module)
        yield from tree.hits(self.rule, tree.worth_keeping(tree.at_risk(ANYWHERE)))

    def take_hits(self) -> Iterator[Hit]:
        """Report what has been gathered, and forget it."""
        while self._lost:
            tree, lost = self._lost.popitem()
            same_repository = [other for other in self._lost if other.root == tree.root]
            for other in same_repository:  # one list, and one save
                lost = self._lost.pop(other) + lost
                tree.content |= other.content
                tree.codes |= other.codes
            yield from tree.hits(self.rule, list(dict.fromkeys(lost)), ignored_rule="files.ignored")

    def _takes(self, target: Target, path: str) -> bool:
        """Whether a path goes with a target. That of a folder ends in a slash."""
        inside = paths.relative(path.rstrip("/"), target.path)
        if inside is None:
            return False
        return not target.picks or target.picks(inside, path.endswith("/"), self.places.recursive)

    def _takes_history(self, target: Target, root: str) -> bool:
        if self.workspace.kind(root + "/.git") != "folder":
            return False
        return any(self._takes(target, f"{root}/.git/{name}") for name in _HISTORY)

    def _tree(self, root: str, path: str, whole_tree: bool) -> Tree:
        top = "" if whole_tree else paths.relative(path, root) or ""
        # git would list nothing for a path inside an ignored folder, so then the question is about the top one
        parent = "./" + top.rpartition("/")[0]
        if "/" in top and self.workspace.git_says(root, "check-ignore", "--no-index", "--", parent, may_fail=True):
            top = top.partition("/")[0]
        if (root, top) not in self._trees:
            pathspecs = [f":(literal){top}"] if top else []
            self._trees[root, top] = Tree(self.case, self.command, folder=root, root=root, pathspecs=pathspecs)
        return self._trees[root, top]

    def _gather(self, target: Target, tree: Tree, is_folder: bool) -> None:
        path = target.path
        for folder in lineage(path)[1:]:  # git may list only a folder above
            held = tree.content.get(folder + "/")
            if held:
                tree.content[path] = held
        below = tree.below(path) if is_folder else [path]
        lost = self._lost.setdefault(tree, [])
        for entry in tree.worth_keeping(tree.at_risk(ANYWHERE, below), partial(self._takes, target)):
            is_whole_folder = self.workspace.kind(entry) == "folder" and not entry.endswith("/")
            if (is_whole_folder or self._takes(target, entry)) and self._is_work(entry, target, tree):
                lost.append(entry)

    def _is_work(self, entry: str, target: Target, tree: Tree) -> bool:
        if entry.endswith("/"):
            return holds_work(self.case, self.command, entry[:-1])
        return bool(tree.content[entry] & TRACKED) or not _is_scratch_file(self.case, entry, target)


class Unversioned:
    """The files in no repository that a command's targets hold."""

    def __init__(self, places: ProtectedPlaces) -> None:
        self.case, self.command, self.workspace = places.case, places.command, places.workspace
        self.recursive = places.recursive
        self._lost: dict[str, dict[str, list[str]]] = {}  # by rule and target

    def add(self, target: Target, at_home: str | None, inside: str | None) -> None:
        """Gather a target's files. `at_home` and `inside` are its path from home and from the working folder."""
        path = target.path
        is_named_file = self.workspace.kind(path) == "file" and target.named
        if is_named_file and at_home is None and inside and not zones.is_precious(path):
            return  # with no repository to ask, working on one file at a time must stay possible
        files = self._files_of(target)
        if files:
            rule = "files.home" if at_home is not None and inside is None else "files.unversioned"
            by_target = {file: [file] for file in files} if target.picks else {path: files}
            self._lost.setdefault(rule, {}).update(by_target)

    def take_hits(self) -> Iterator[Hit]:
        """Report what has been gathered, and forget it."""
        while self._lost:
            rule, by_target = self._lost.popitem()
            names = [self.case.name(file) for files in by_target.values() for file in files]
            files = tuple(file for found in by_target.values() for file in found)
            yield Hit(
                rule,
                f"the only copy of {listed(names)}",
                paths=tuple(by_target),
                files=files,
                label="that no repository holds",
                loose=frozenset(files),
            )

    def _files_of(self, target: Target) -> list[str]:
        found: list[str] = []
        waiting = [target.path]
        while waiting and len(found) <= MOST_FILES:
            current = waiting.pop()
            kind = self.workspace.kind(current)
            below = paths.relative(current, target.path) or ""
            if zones.is_disposable(below) or self.case.is_saved(current, self.command):
                continue
            if kind == "file" and (not target.picks or target.picks(below, False, self.recursive)):
                if not _is_scratch_file(self.case, current, target):
                    found.append(current)
            elif kind == "folder" and (self.recursive or target.picks):
                waiting += [f"{current}/{name}" for name in reversed(self.workspace.children(current))]
        return found if len(found) <= MOST_FILES else [target.path]


def _is_scratch_file(case: Case, file: str, target: Target) -> bool:
    """Whether the session made a file, and removes it by its own name or by that of a folder which it also made."""
    return target.named and case.is_own(target.path) and (case.is_own(file) or case.is_own(target.path + "/"))
