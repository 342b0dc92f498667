"""What deleting or overwriting some paths would lose. The name is judged first, since that needs no disk."""

from collections.abc import Iterator

from hygiene import paths
from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Hit, lineage, listed, quoted, within
from hygiene.checks.destructive.protected import Places
from hygiene.checks.destructive.targets import FRESH, Target, expanded
from hygiene.checks.destructive.tree import ANYWHERE, TRACKED, Tree, holds_work, submodules_in
from hygiene.checks.workspace import Unsettled

_EVERYTHING = ("*", "**", ".*", "*.*", ".[!.]*", ".[^.]*", ".??*")
_HISTORY = ("HEAD", "objects/pack/a.pack")  # stand for all that .git holds
_ENOUGH = 6  # files to name


class Loss(Places):
    def hits(self, targets: list[Target]) -> Iterator[Hit]:
        self._rule = "files.overwrite" if self.overwrite else "files.uncommitted"
        self._many = len(targets) > 2  # then one question about the whole tree is quicker than one a path
        self._trees: dict[tuple[str, str], Tree] = {}
        self._uncommitted: dict[Tree, list[str]] = {}
        self._only_copies: dict[str, dict[str, list[str]]] = {}  # by rule and target
        for target in sorted(targets, key=lambda one: not one.empty):
            try:
                found = list(self._target(target))
            except Unsettled as error:
                found = [Hit(self._rule, str(error), (target.path.removesuffix("/."),), decided=False)]
            if target.empty:
                said = f"if {target.empty} is empty or unset, "
                found += self._gathered()
                found = [one._replace(rule="files.empty-variable", lost=said + one.lost, save="") for one in found]
            yield from found
        yield from self._gathered()

    def _gathered(self) -> Iterator[Hit]:
        while self._uncommitted:
            tree, lost = self._uncommitted.popitem()
            for other in [one for one in self._uncommitted if one.root == tree.root]:  # one list, and one save
                lost = self._uncommitted.pop(other) + lost
                tree.content |= other.content
                tree.codes |= other.codes
            yield from tree.hits(self._rule, list(dict.fromkeys(lost)), "files.ignored")
        while self._only_copies:
            rule, found = self._only_copies.popitem()
            names = [self.case.name(file) for files in found.values() for file in files]
            moves = [self._move_aside(path) for path in found] if len(found) < _ENOUGH else [""]
            yield Hit(rule, f"the only copy of {listed(names)}", tuple(found), " && ".join(moves) if all(moves) else "")

    def _move_aside(self, path: str) -> str:
        free = (name for count in range(99) if not self.workspace.kind(name := f"{path}.saved{count or ''}"))
        return "" if within(self.case.cwd, path) else quoted(["mv", path, next(free, path)])

    def _target(self, target: Target) -> Iterator[Hit]:
        path = self._followed(target)
        folder, _, name = path.rpartition("/")
        if FRESH in path:
            return
        if not target.glob:
            yield from self._path(target._replace(path=path))
            return
        if name in _EVERYTHING and not target.picks and not set(folder) & set("*?["):
            found = self.by_name(Target(folder or "/"), contents=True)
            if found is None and self.recursive and name[0] != "." and (hit := self._holds_project(folder)):
                found = [hit]
            if found is not None:
                yield from found
                return
        if zones.is_cache(name) or self.is_scratch(path):
            return
        if not self.sees or not self.workspace.kind(path.partition("*")[0].rpartition("/")[0] or "/"):
            yield from self._path(target._replace(path=path, named=False))
            return
        matches = expanded(self.case, path, hidden=self.command.dialect != "bash")
        self._many |= len(matches) > 2
        for match in matches:
            yield from self._path(target._replace(path=match, glob=False, named=match == path))

    def _followed(self, target: Target) -> str:
        """A link is itself removed, unless it is written to or named with a slash."""
        path = target.path.removesuffix("/.") or "/"
        folder, _, name = path.rpartition("/")
        if self.remote or path.startswith(("/dev/", "/proc/")):
            return path
        if self.overwrite or target.path != path or not name:
            return self.workspace.real(path)
        return f"{self.workspace.real(folder or '/').rstrip('/')}/{name}"

    def _holds_project(self, path: str) -> Hit | None:
        if self.remote or not within(self.case.cwd, path) or self.is_scratch(path):
            return None
        root = self.workspace.root(self.case.cwd)
        if root and within(root, path):
            return self.hit("files.repository", path, f"the whole of the repository at {self.case.name(root)}")
        return None

    def _moved_here(self, path: str) -> Iterator[Hit]:
        """What the line has moved to a path is judged where it came from."""
        copies = self.case.copies
        self.case.spend(len(copies) // 4)
        for copy in copies:
            if copy.moved and (path == copy.target or (self.recursive and within(copy.target, path))):
                self.case.copies = [one for one in copies if one.command.index < copy.command.index]
                try:
                    yield from self._path(Target(copy.source))
                finally:
                    self.case.copies = copies

    def _path(self, target: Target) -> Iterator[Hit]:
        path, case = target.path, self.case
        if not (self.overwrite or self.remote):
            yield from self._moved_here(path)
        if (found := self.by_name(target)) is not None:
            yield from found
            return
        at_home = zones.in_home(path, self.home)
        in_no_project = self.remote or zones.in_home(case.cwd, case.home) == "" or zones.is_top(case.cwd)
        inside = None if in_no_project else paths.relative(path, case.cwd)
        if self.is_scratch(path) or zones.is_cache(inside or "") or (not self.remote and self._is_spare(target)):
            return
        if inside is None and (hit := self.outside(target, at_home)):
            yield hit
        elif self.remote and zones.is_precious(path) and not (self.overwrite or zones.is_disposable(path)):
            yield self.hit("files.unversioned", self.command.show(path.removeprefix("/remote/folder/")))
        elif not self.sees:
            if not (self.remote or self._looks_generated(target, at_home, inside)):
                raise Unsettled(self.workspace.why)
        elif (self.recursive or target.picks) and self.takes_all(target) and (hit := self._holds_project(path)):
            yield hit
        elif root := self._root(path):
            yield from self._in_repository(target, root)
        elif not self._looks_generated(target, at_home, inside):
            self._unversioned(target, at_home, inside)

    def _root(self, path: str) -> str | None:
        return self.workspace.root(path if self.workspace.kind(path) == "folder" else path.rpartition("/")[0] or "/")

    def _is_spare(self, target: Target) -> bool:
        path, case = target.path, self.case
        if case.is_new(path) or (case.is_saved(path, self.command) and not within(case.cwd, path)):
            return True
        return self.workspace.blind and target.named and not self.recursive and case.is_own(path)

    def _is_scratch_file(self, file: str, target: Target) -> bool:
        """Made by the session, and removed by its own name or by that of a folder which the session made."""
        case = self.case
        return target.named and case.is_own(target.path) and (case.is_own(file) or case.is_own(target.path + "/"))

    def _looks_generated(self, target: Target, at_home: str | None, inside: str | None) -> bool:
        if target.names and all(map(zones.is_disposable, target.names)):
            return True
        if inside is not None:
            return zones.is_disposable(inside)
        if within(self.case.cwd, target.path):
            return False
        if at_home is not None:
            return zones.is_home_cache(at_home)
        return zones.is_system_scratch(zones.in_temporary(target.path) or target.path)

    def _tree(self, root: str, path: str) -> Tree:
        top = "" if self._many else paths.relative(path, root) or ""
        # git would list nothing for a path inside an ignored folder, so then the question is about the top one
        parent = "./" + top.rpartition("/")[0]
        if "/" in top and self.workspace.git_says(root, "check-ignore", "--no-index", "--", parent, may_fail=True):
            top = top.partition("/")[0]
        if (root, top) not in self._trees:
            self._trees[root, top] = Tree(self.case, self.command, root, root, [f":(literal){top}"] if top else [])
        return self._trees[root, top]

    def _in_repository(self, target: Target, root: str) -> Iterator[Hit]:
        path, case, workspace = target.path, self.case, self.workspace
        kind = workspace.kind(path)
        if not kind or (kind == "folder" and not (self.recursive or target.picks)):
            return

        def goes(found: str) -> bool:
            inside = paths.relative(found.rstrip("/"), path)
            return inside is not None and (not target.picks or target.picks(inside, found[-1] == "/", self.recursive))

        if workspace.kind(root + "/.git") == "folder" and any(goes(f"{root}/.git/{name}") for name in _HISTORY):
            if within(case.cwd, root) or holds_work(case, self.command, root):
                yield self.hit("files.repository", path, f"the repository at {case.name(root)}")
            return
        tree = self._tree(root, path)
        for folder in lineage(path)[1:]:
            if held := tree.content.get(folder + "/"):
                tree.content[path] = held
        below = [one for one in tree.content if within(one.rstrip("/"), path)] if kind == "folder" else [path]
        lost = self._uncommitted.setdefault(tree, [])
        for one in filter(goes, tree.worth_keeping(tree.at_risk(ANYWHERE, below))):
            if one.endswith("/"):
                if holds_work(case, self.command, one[:-1]):
                    lost.append(one)
            elif tree.content[one] & TRACKED or not self._is_scratch_file(one, target):
                lost.append(one)
        for module in submodules_in(case, root, path) if kind == "folder" else ():
            if goes(module + "/") and holds_work(case, self.command, module):
                yield self.hit(self._rule, module, f"uncommitted changes in the submodule {case.name(module)}")

    def _unversioned(self, target: Target, at_home: str | None, inside: str | None) -> None:
        path, workspace = target.path, self.workspace
        if (
            workspace.kind(path) == "file"
            and at_home is None
            and inside
            and target.named
            and not zones.is_precious(path)
        ):
            return  # with no repository to ask, working on one file at a time must stay possible
        found: list[str] = []
        waiting = [path]
        while waiting and len(found) < _ENOUGH:
            current = waiting.pop()
            kind, below = workspace.kind(current), paths.relative(current, path) or ""
            if zones.is_disposable(below) or self.case.is_saved(current, self.command):
                continue
            if kind == "file" and (not target.picks or target.picks(below, False, self.recursive)):
                if not self._is_scratch_file(current, target):
                    found.append(current)
            elif kind == "folder" and (self.recursive or target.picks):
                waiting += [f"{current}/{name}" for name in reversed(workspace.children(current))]
        if found:
            rule = "files.home" if at_home is not None and inside is None else "files.unversioned"
            self._only_copies.setdefault(rule, {}).update(
                {file: [file] for file in found} if target.picks else {path: found}
            )
