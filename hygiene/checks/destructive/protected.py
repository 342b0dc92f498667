"""The places that are judged by their names: disks, the system, home, `.git`, and the temporary folder."""

from hygiene import paths
from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Hit, within
from hygiene.checks.destructive.targets import Target
from hygiene.checks.destructive.tree import holds_work
from hygiene.shell import Command

_VITAL_IN_GIT = ("objects", "refs", "head", "packed-refs", "index", "logs", "modules", "config", "lfs", "*")
_MAY_HOLD_PROJECTS = ("/opt/", "/srv/", "/var/www/", "/usr/src/", "/usr/local/")


class Places:
    """As one command sees them, when it deletes or, with `overwrite`, writes."""

    def __init__(
        self, case: Case, command: Command, recursive: bool = False, overwrite: bool = False, remote: str = ""
    ) -> None:
        self.case, self.command, self.recursive, self.overwrite = case, command, recursive, overwrite
        self.workspace, self.remote = case.workspace, remote or command.remote
        self.home = "" if self.remote else case.home
        self.sees = not (self.remote or self.workspace.blind)
        named = self.workspace.environment("TMPDIR") or self.workspace.environment("TEMP")
        self._temporary = self.workspace.real(paths.canonical(named)) if named and self.sees else ""

    def hit(self, rule: str, path: str, what: str = "") -> Hit:
        if self.remote:
            return Hit(rule, f"{what or path} on {self.remote}")
        return Hit(rule, what or self.case.name(path), (path,))

    def takes_all(self, target: Target) -> bool:
        return not target.picks or (not target.names and target.picks("any name", False, self.recursive))

    def is_scratch(self, path: str) -> bool:
        """In the temporary folder, and no part of the home or project that may also lie there."""
        case, workspace = self.case, self.workspace
        if self.home and within(path, self.home + "/AppData/Local/Temp") and not within(case.cwd, path):
            return not within(path, case.cwd) or within(self.home, case.cwd)
        if zones.in_temporary(path, self._temporary) is None:
            return False
        if self.remote:
            return True
        if within(path, self.home) and zones.in_temporary(self.home, self._temporary) is not None:
            return False
        if workspace.blind:
            return not (zones.in_temporary(case.cwd) and (within(path, case.cwd) or within(case.cwd, path)))
        folders = filter(None, (case.cwd, paths.canonical(workspace.environment("CLAUDE_PROJECT_DIR"))))
        roots = [root for folder in folders if (root := workspace.root(workspace.real(folder)))]
        project = workspace.project(path)
        return not any(within(root, path) or within(path, root) or workspace.project(root) == project for root in roots)

    def by_name(self, target: Target, contents: bool = False) -> list[Hit] | None:
        """None if the name does not settle it."""
        path = target.path
        broad = self.recursive or contents or bool(target.picks)
        if zones.is_disk(path):
            return [self.hit("files.device", path)]
        if path.startswith(("/dev/", "/proc/", "/sys/")) and self.overwrite:
            return []
        if target.names and all(map(zones.is_disposable, target.names)) and not within(path, self.case.cwd):
            return []
        if zones.in_temporary(path, self._temporary) == "":
            occupied = any(within(place, path) for place in (self.case.cwd, self.home))
            if not self.takes_all(target) or ((contents or target.picks) and not (occupied or target.empty)):
                return []
        if zones.is_top(path):
            short_name = target.empty and len(path) == 2  # `$OUT/a` is no drive
            return [] if self.overwrite or short_name else [self.hit("files.system", path)]
        if zones.in_home(path, self.home) == "" or within(self.home, path):
            return [self.hit("files.home", path)] if broad else []
        if "/.git/" in path.lower() + "/" and not (self.is_scratch(path) or "/node_modules/" in path):
            history = f"the history in {self.case.name(path)}"
            return [self.hit("files.git-folder", path, history)] if self._vital(target) else []
        return None

    def _vital(self, target: Target) -> bool:
        path = target.path
        at = (path.lower() + "/").index("/.git/")
        root, first = path[:at], path[at + 6 :].partition("/")[0].lower()
        if all(name.endswith(".lock") or "/tmp_" in name for name in target.names or [path]) or self.case.is_new(path):
            return False
        if self.sees and not within(self.case.cwd, root) and self.case.is_own(root + "/.git"):
            return holds_work(self.case, self.command, root)
        return not first or first in _VITAL_IN_GIT

    def outside(self, target: Target, at_home: str | None) -> Hit | None:
        """Outside the working folder, some places are kept whether or not anything can be seen there."""
        path, broad = target.path, self.recursive or bool(target.picks)
        if self.overwrite and (at_home is not None or not self.sees):
            return None
        if self.sees and self.workspace.root(path):
            return None
        if at_home is not None:
            top, _, below = at_home.lower().partition("/")
            personal = top in zones.PERSONAL and (below == "*" or self._is_unseen(path.partition("/*")[0]))
            personal |= at_home == ".local/share" or (self.sees and self._is_unseen(path[: -len(at_home)]))
            guarded = top in zones.KEYS or (broad and (personal or not below)) or (not below and top.startswith("."))
            return self.hit("files.home", path) if guarded and not zones.is_home_cache(at_home) else None
        if zones.is_system(path):
            if path.startswith("/usr/local/bin/") and not (broad or target.glob):
                return None  # a program that was put there by hand, and can be again
            unsure = path.startswith(_MAY_HOLD_PROJECTS) and not self.sees and not (self.remote and broad)
            spare = zones.is_system_scratch(path + "/" if target.picks else path)
            return None if unsure or spare else self.hit("files.system", path)
        volume = zones.volume(path)
        if broad and volume and not target.empty and not zones.is_disposable(path) and self._is_unseen(volume):
            return self.hit("files.unversioned", path)
        return None

    def _is_unseen(self, path: str) -> bool:
        return bool(self.remote) or (self.sees and not self.workspace.kind(path))
