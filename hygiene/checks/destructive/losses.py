"""What deleting or overwriting one path would lose. The name is judged first, since that needs no disk."""

from collections.abc import Iterator

from hygiene import paths
from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Hit, lineage, quoted, within
from hygiene.checks.destructive.targets import FRESH, Target, expanded
from hygiene.checks.destructive.tree import ANYWHERE, Tree, holds_work, submodules_in
from hygiene.checks.workspace import Unsettled
from hygiene.shell import Command

_EVERYTHING = ("*", "**", ".*", "*.*", ".[!.]*", ".[^.]*", ".??*")
_VITAL_IN_GIT = ("objects", "refs", "head", "packed-refs", "index", "logs", "modules", "config", "lfs", "*")


class Loss:
    """One command's deletions, or with `overwrite` its writes."""

    def __init__(
        self, case: Case, command: Command, recursive: bool, overwrite: bool = False, remote: str = ""
    ) -> None:
        self.case, self.command, self.recursive, self.overwrite = case, command, recursive, overwrite
        self.workspace, self.remote = case.workspace, remote or command.remote
        self.rule = "files.overwrite" if overwrite else "files.uncommitted"
        self._trees: dict[str, Tree] = {}
        self._many = False
        self._lost: dict[Tree, list[str]] = {}

    def hits(self, targets: list[Target]) -> Iterator[Hit]:
        self._many = len(targets) > 2
        for target in targets:
            try:
                found = list(self._target(target))
            except Unsettled as error:
                found = [Hit(self.rule, str(error), (target.path.removesuffix("/."),), decided=False)]
            if target.empty:
                found += self._gathered()
                said = f"if {target.empty} is empty or unset, "
                found = [one._replace(rule="files.empty-variable", lost=said + one.lost, save="") for one in found]
            yield from found
        yield from self._gathered()

    def _gathered(self) -> list[Hit]:
        lost, self._lost = self._lost, {}
        return [
            hit
            for tree, found in lost.items()
            for hit in tree.hits(self.rule, list(dict.fromkeys(found)), "files.ignored")
        ]

    def _target(self, target: Target) -> Iterator[Hit]:
        path = target.path.removesuffix("/.") or "/"
        if FRESH in path:
            return
        folder, _, name = path.rpartition("/")
        if not self.remote:  # a link is removed, not followed, unless it is written to or through
            through = self.overwrite or target.path != path or not name
            path = (
                self.workspace.real(path)
                if through and not path.startswith(("/dev/", "/proc/"))
                else f"{self.workspace.real(folder or '/').rstrip('/')}/{name}"
            )
        if not target.glob:
            yield from self._path(target._replace(path=path))
            return
        if name in _EVERYTHING and not target.picks and not set(folder) & set("*?["):
            whole = Target(path.rpartition("/")[0] or "/", named=False)
            found = self._by_name(whole, contents=True)
            if found is not None:
                yield from found
                return
            if self.recursive and name[0] != "." and (hit := self._holds_project(whole.path)):
                yield hit
                return
        if self.is_scratch(path) or zones.is_cache(name):
            return
        if (
            self.remote
            or self.workspace.blind
            or not self.workspace.kind(path.partition("*")[0].rpartition("/")[0] or "/")
        ):
            yield from self._path(target._replace(path=path, named=False))
            return
        matches = expanded(self.case, path, hidden=self.command.dialect != "bash")
        self._many |= len(matches) > 2
        for match in matches:
            yield from self._path(target._replace(path=match, glob=False, named=match == path))

    def _hit(self, rule: str, path: str, what: str = "") -> Hit:
        return Hit(
            rule,
            what or f"{self.case.name(path)}{f' on {self.remote}' * bool(self.remote)}",
            () if self.remote else (path,),
        )

    def _takes_all(self, target: Target) -> bool:
        return not target.picks or (not target.names and target.picks("any name", False, self.recursive))

    def _by_name(self, target: Target, contents: bool = False) -> list[Hit] | None:
        """None if the name does not settle it."""
        path, case = target.path, self.case
        broad = self.recursive or contents or bool(target.picks)
        if zones.is_disk(path):
            return [self._hit("files.device", path)]
        if path.startswith(("/dev/", "/proc/", "/sys/")) and (self.overwrite or "/shm/" in path):
            return []
        if target.names and all(map(zones.is_disposable, target.names)) and not within(path, case.cwd):
            return []
        if zones.in_temporary(path, self._temporary()) == "" and not self._takes_all(target):
            return []
        if zones.is_top(path):
            return [self._hit("files.system", path)] if not self.overwrite or broad else []
        at_home = zones.in_home(path, "" if self.remote else case.home)
        if at_home == "" or (not self.remote and case.home != path and within(case.home, path)):
            return [self._hit("files.home", path)] if broad else []
        parts = path.lower().split("/")
        if ".git" in parts and not self.is_scratch(path):
            inside = parts[parts.index(".git") + 1 :]
            vital = not inside or inside[0] in _VITAL_IN_GIT
            spare = (
                path.endswith(".lock")
                or "tmp_" in parts[-1]
                or (target.names and all(n.endswith(".lock") for n in target.names))
            )
            own = case.is_own(path) or case.is_new(path) or case.is_own(path.rpartition("/")[0])
            return (
                [self._hit("files.git-folder", path, f"the history in {case.name(path)}")]
                if vital and not spare and not own
                else []
            )
        return None

    def _temporary(self) -> str:
        return (
            ""
            if self.remote
            else self.workspace.real(
                paths.canonical(self.workspace.environment("TMPDIR") or self.workspace.environment("TEMP"))
            )
        )

    def is_scratch(self, path: str) -> bool:
        """In the temporary folder, and no part of the home or project that may also lie there."""
        case = self.case
        if zones.in_temporary(path, self._temporary()) is None:
            return case.home != "" and within(path, case.home + "/AppData/Local/Temp")
        if self.remote:
            return True
        if within(path, case.home) and zones.in_temporary(case.home, self._temporary()) is not None:
            return within(path, case.home + "/AppData/Local/Temp")
        if self.workspace.blind:
            return not (zones.in_temporary(case.cwd) and (within(path, case.cwd) or within(case.cwd, path)))
        own = self.workspace.root(case.cwd)
        if own is None or any(map(case.is_own, lineage(own))):
            return True
        root = self.workspace.root(path)
        return not within(own, path) and not (root and self.workspace.project(root) == self.workspace.project(own))

    def _holds_project(self, path: str) -> Hit | None:
        if self.remote or not within(self.case.cwd, path) or self.is_scratch(path):
            return None
        root = self.workspace.root(self.case.cwd)
        if root and within(root, path) and not self.case.is_own(root):
            return self._hit("files.repository", path, f"the whole of the repository at {self.case.name(root)}")
        return None

    def _path(self, target: Target) -> Iterator[Hit]:
        path, case = target.path, self.case
        for copy in case.copies:  # what was moved here is judged where it came from
            if (
                copy.moved
                and self.recursive >= (path != copy.target)
                and within(copy.target, path)
                and not self.overwrite
            ):
                others, case.copies = case.copies, []
                yield from self._path(Target(copy.source, named=False))
                case.copies = others
        found = self._by_name(target)
        if found is not None:
            yield from found
            return
        if self.is_scratch(path) or (
            not self.remote and case.is_saved(path, self.command) and not within(case.cwd, path)
        ):
            return
        at_home = zones.in_home(path, "" if self.remote else case.home)
        inside = (
            None
            if self.remote or zones.in_home(case.cwd, case.home) == "" or zones.is_top(case.cwd)
            else paths.relative(path, case.cwd)
        )
        if zones.is_cache(inside or ""):
            return
        if not self.remote and (case.is_new(path) or (target.named and self._is_own(path))):
            return
        if inside is None and (hit := self._protected(target, at_home)):
            yield hit
        elif self.remote:
            return
        elif self.workspace.blind:
            if not (
                zones.is_disposable(inside or at_home or path)
                or (target.names and all(map(zones.is_disposable, target.names)))
                or (at_home and zones.is_home_cache(at_home))
            ):
                raise Unsettled(self.workspace.why)
        elif (self.recursive or target.picks) and self._takes_all(target) and (hit := self._holds_project(path)):
            yield hit
        elif root := self.workspace.root(
            path if self.workspace.kind(path) == "folder" else path.rpartition("/")[0] or "/"
        ):
            yield from self._in_repository(target, root)
        else:
            yield from self._unversioned(target, at_home, inside)

    def _is_own(self, path: str) -> bool:
        """Made by the session, and never handed to git: once it is tracked, it is no scratch file."""
        if not self.case.is_own(path) or self.workspace.blind:
            return self.case.is_own(path)
        root = self.workspace.root(path.rpartition("/")[0] or "/")
        return not (root and self.workspace.git_says(root, "ls-files", "--", f":(literal){path}"))

    def _protected(self, target: Target, at_home: str | None) -> Hit | None:
        """Outside the working folder, some places are kept whether or not anything can be seen there."""
        path, broad = target.path, self.recursive or bool(target.picks)
        if self.overwrite and not self.remote and not self.case.exists(path):
            return None
        if at_home is not None:
            top, _, below = at_home.lower().partition("/")
            if zones.is_home_cache(at_home) or self.overwrite:
                return None
            if top in zones.KEYS or (not below and (broad or top.startswith("."))):
                in_project = not self.remote and not self.workspace.blind and self.workspace.root(path)
                return None if in_project else self._hit("files.home", path)
            unseen = self.remote or self.case.exists(path) is False
            if broad and unseen and top in zones.PERSONAL and (self.remote or not self.workspace.root(path)):
                return self._hit("files.home", path)
        elif zones.is_system(path) and not zones.is_system_scratch(path):
            in_project = not self.remote and not self.workspace.blind and self.workspace.root(path)
            shared = path.startswith(("/opt/", "/srv/", "/var/www/", "/usr/src/", "/usr/local/"))
            if shared and self.workspace.blind and not self.remote:
                return None
            if not in_project and not (self.remote and (self.overwrite or (shared and not broad))):
                return self._hit("files.system", path)
        elif (
            broad
            and paths.has_drive(drive := zones.windows_form(path))
            and drive.count("/") == 1
            and not zones.is_disposable(drive)
        ):
            return self._hit("files.unversioned", path) if not self.case.exists(path) else None
        return None

    def _in_repository(self, target: Target, root: str) -> Iterator[Hit]:
        path, case, workspace = target.path, self.case, self.workspace
        kind = workspace.kind(path)
        if not kind or (kind == "folder" and not (self.recursive or target.picks)):
            return

        def goes(found: str) -> bool:
            inside = paths.relative(found.rstrip("/"), path)
            if inside is None or (not target.picks and inside and not self.recursive):
                return False
            return not target.picks or target.picks(inside, found.endswith("/"), self.recursive)

        is_repository = workspace.kind(root + "/.git") == "folder"
        if is_repository and any(goes(f"{root}/.git/{name}") for name in ("HEAD", "objects/pack/a.pack")):
            if (
                within(case.cwd, root)
                or holds_work(case, self.command, root)
                or (path == root and not workspace.git_says(root, "remote"))
            ):
                yield self._hit(
                    "files.repository", path, f"the repository at {case.name(root)}, with work that no remote has"
                )
            return
        if self._many and root not in self._trees:
            self._trees[root] = Tree(case, self.command, root, root)
        # git would list nothing for a path inside an ignored folder, so the question is about the top one
        top = (paths.relative(path, root) or "").partition("/")[0]
        tree = self._trees.get(root) or Tree(case, self.command, root, root, [f":(literal){top}"] if top else [])
        for folder in lineage(path)[1:]:
            if held := tree.content.get(folder + "/"):
                tree.content[path] = held
        at_risk = tree.at_risk(ANYWHERE)
        near = (
            [one for one in at_risk if within(one.rstrip("/"), path)]
            if kind == "folder"
            else [path] * (path in at_risk)
        )
        kept = [one for one in tree.worth_keeping(near) if goes(one)]
        kept = [one for one in kept if not one.endswith("/") or holds_work(case, self.command, one[:-1])]
        self._lost.setdefault(tree, []).extend(kept)
        for module in submodules_in(case, root, path) if kind == "folder" else ():
            if goes(module + "/") and holds_work(case, self.command, module):
                yield self._hit(self.rule, module, f"uncommitted changes in the submodule {case.name(module)}")

    def _unversioned(self, target: Target, at_home: str | None, inside: str | None) -> Iterator[Hit]:
        path, workspace = target.path, self.workspace
        if (at_home and zones.is_home_cache(at_home)) or zones.is_disposable(inside or path.rpartition("/")[2]):
            return
        kind = workspace.kind(path)
        if kind == "file" and at_home is None and inside and target.named and not zones.is_precious(path):
            return  # with no repository to ask, working on one file at a time must stay possible
        found: list[str] = []
        waiting = [path]
        while waiting and len(found) < 6:
            current = waiting.pop()
            kind, below = workspace.kind(current), paths.relative(current, path) or ""
            if below and zones.is_disposable(below):
                continue
            if kind == "file" and (not target.picks or target.picks(below, False, self.recursive)):
                found.append(current)
            elif kind == "folder" and (self.recursive or target.picks):
                waiting += [f"{current}/{name}" for name in reversed(workspace.children(current))]
        if found:
            names = ", ".join(map(self.case.name, found[:5])) + ", …" * bool(found[5:])
            aside = next(name for count in range(999) if not workspace.kind(name := f"{path}.saved{count or ''}"))
            save = quoted(["mv", path, aside]) if not target.picks and not within(self.case.cwd, path) else ""
            rule = "files.home" if at_home is not None and inside is None else "files.unversioned"
            yield Hit(rule, f"the only copy of {names}", (path,), save)
