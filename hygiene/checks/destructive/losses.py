"""What deleting or overwriting some paths would lose. The name is judged first, since that needs no disk."""

from collections.abc import Iterator

from hygiene import paths
from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Hit, within
from hygiene.checks.destructive.only_copies import InRepositories, Unversioned
from hygiene.checks.destructive.protected import ProtectedPlaces
from hygiene.checks.destructive.targets import FRESH, Target, expanded
from hygiene.checks.workspace import Unsettled

_EVERYTHING = ("*", "**", ".*", "*.*", ".[!.]*", ".[^.]*", ".??*")


class LossFinder(ProtectedPlaces):
    """Finds what one command loses by deleting or overwriting its targets."""

    def hits(self, targets: list[Target]) -> Iterator[Hit]:
        self._rule = "files.overwrite" if self.overwrite else "files.uncommitted"
        self._many = len(targets) > 2  # then one question about the whole tree is quicker than one a path
        self._in_git = InRepositories(self, self._rule)
        self._unversioned = Unversioned(self)
        for target in sorted(targets, key=lambda target: not target.empty):
            try:
                found = list(self._target(target))
            except Unsettled as error:
                found = [Hit(self._rule, str(error), paths=(target.path.removesuffix("/."),), decided=False)]
            if target.empty:
                said = f"if {target.empty} is empty or unset, "
                found += self._gathered()
                found = [Hit("files.empty-variable", said + hit.lost, hit.paths, decided=hit.decided) for hit in found]
            yield from found
        yield from self._gathered()

    def _gathered(self) -> Iterator[Hit]:
        yield from self._in_git.take_hits()
        yield from self._unversioned.take_hits()

    def _target(self, target: Target) -> Iterator[Hit]:
        path = self._followed(target)
        if FRESH in path:
            return
        target = target._replace(path=path)
        yield from self._glob(target) if target.glob else self._path(target)

    def _glob(self, target: Target) -> Iterator[Hit]:
        path = target.path
        found = self._emptied_folder(target)
        if found is not None:
            yield from found
            return
        if zones.is_cache(path.rpartition("/")[2]) or self.is_scratch(path):
            return
        start = path.partition("*")[0].rpartition("/")[0] or "/"
        if not self.sees or not self.workspace.kind(start):
            yield from self._path(target._replace(named=False))
            return
        matches = expanded(self.case, path, hidden=self.command.dialect != "bash")
        self._many |= len(matches) > 2
        for match in map(self.workspace.spelled, matches):
            yield from self._path(target._replace(path=match, glob=False, named=match == path))

    def _emptied_folder(self, target: Target) -> list[Hit] | None:
        """Judge a glob such as `folder/*` by its folder; None if that does not settle it."""
        folder, _, name = target.path.rpartition("/")
        if name not in _EVERYTHING or target.picks or set(folder) & set("*?["):
            return None
        found = self.by_name(Target(folder or "/"), contents=True)
        if found is None and self.recursive and name[0] != ".":
            hit = self._holds_project(folder)
            return [hit] if hit else None
        return found

    def _followed(self, target: Target) -> str:
        """A link is itself removed, unless it is written to or named with a slash."""
        path = target.path.removesuffix("/.") or "/"
        folder, _, name = path.rpartition("/")
        if self.remote or path.startswith(("/dev/", "/proc/")):
            return path
        if self.overwrite or target.path != path or not name:
            return self.workspace.spelled(self.workspace.real(path))
        return self.workspace.spelled(f"{self.workspace.real(folder or '/').rstrip('/')}/{name}")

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
                before = [earlier for earlier in copies if earlier.command.index < copy.command.index]
                with self.case.with_only(before):
                    yield from self._path(Target(copy.source))

    def _path(self, target: Target) -> Iterator[Hit]:
        path = target.path
        if not (self.overwrite or self.remote):
            yield from self._moved_here(path)
        found = self.by_name(target)
        if found is not None:
            yield from found
            return
        at_home = zones.in_home(path, self.home)
        inside = self._in_project(path)
        if self.is_scratch(path) or zones.is_cache(inside or "") or (not self.remote and self._is_spare(target)):
            return
        hit = self.outside(target, at_home) if inside is None else None
        if hit:
            yield hit
        elif self.remote:
            yield from self._on_remote(path)
        elif self.sees:
            yield from self._on_disk(target, at_home, inside)
        elif not self._looks_generated(target, at_home, inside):
            raise Unsettled(self.workspace.why)

    def _in_project(self, path: str) -> str | None:
        """The path from the working folder; None if it is outside, or that folder is too high up to be a project."""
        cwd = self.case.cwd
        if self.remote or zones.in_home(cwd, self.case.home) == "" or zones.is_top(cwd):
            return None
        return paths.relative(path, cwd)

    def _on_remote(self, path: str) -> Iterator[Hit]:
        if zones.is_precious(path) and not (self.overwrite or zones.is_disposable(path)):
            yield self.hit("files.unversioned", self.command.show(path.removeprefix("/remote/folder/")))

    def _on_disk(self, target: Target, at_home: str | None, inside: str | None) -> Iterator[Hit]:
        takes_whole_folder = (self.recursive or target.picks) and self.takes_all(target)
        hit = self._holds_project(target.path) if takes_whole_folder else None
        if hit:
            yield hit
            return
        root = self._root(target.path)
        if root:
            yield from self._in_git.add(target, root, whole_tree=self._many)
        elif not self._looks_generated(target, at_home, inside):
            self._unversioned.add(target, at_home, inside)

    def _root(self, path: str) -> str | None:
        return self.workspace.root(path if self.workspace.kind(path) == "folder" else path.rpartition("/")[0] or "/")

    def _is_spare(self, target: Target) -> bool:
        path, case = target.path, self.case
        if case.is_new(path) or (case.is_saved(path, self.command) and not within(case.cwd, path)):
            return True
        return self.workspace.blind and target.named and not self.recursive and case.is_own(path)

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
