"""The places that are judged by their names: disks, the system, home, `.git`, and the temporary folder."""

from hygiene import paths
from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Hit, within
from hygiene.checks.destructive.targets import Target
from hygiene.checks.destructive.tree import holds_work
from hygiene.shell import Command

_VITAL_IN_GIT = ("objects", "refs", "head", "packed-refs", "index", "logs", "modules", "config", "lfs", "*")
_MAY_HOLD_PROJECTS = ("/opt/", "/srv/", "/var/www/", "/usr/src/", "/usr/local/")


class ProtectedPlaces:
    """The protected places as one command sees them, when it deletes or, with `overwrite`, writes."""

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
        """Whether a path is in the temporary folder, and no part of a home or project that also lies there."""
        cwd = self.case.cwd
        if self.home and within(path, self.home + "/AppData/Local/Temp") and not within(cwd, path):
            return not within(path, cwd) or within(self.home, cwd)
        if zones.in_temporary(path, self._temporary) is None:
            return False
        if self.remote:
            return True
        if within(path, self.home) and zones.in_temporary(self.home, self._temporary) is not None:
            return False
        if self.workspace.blind:
            return not (zones.in_temporary(cwd) and (within(path, cwd) or within(cwd, path)))
        return not self._touches_project(path)

    def _touches_project(self, path: str) -> bool:
        """Whether a path holds the session's repository, lies in it, or is in one of its worktrees."""
        workspace = self.workspace
        folders = filter(None, (self.case.cwd, paths.canonical(workspace.environment("CLAUDE_PROJECT_DIR"))))
        roots = [workspace.root(workspace.real(folder)) for folder in folders]
        project = workspace.project(path)
        return any(
            within(root, path) or within(path, root) or workspace.project(root) == project for root in roots if root
        )

    def by_name(self, target: Target, contents: bool = False) -> list[Hit] | None:
        """Judge a target, or with `contents` what is in it, by its name alone; None if that does not settle it."""
        path = target.path
        if zones.is_disk(path):
            return [self.hit("files.device", path)]
        if self._is_harmless(target, contents):
            return []
        if zones.is_top(path):
            short_name = target.empty and len(path) == 2  # `$OUT/a` is no drive
            return [] if self.overwrite or short_name else [self.hit("files.system", path)]
        if zones.in_home(path, self.home) == "" or within(self.home, path):
            broad = self.recursive or contents or bool(target.picks)
            return [self.hit("files.home", path)] if broad else []
        if self._is_in_git_folder(path):
            history = f"the history in {self.case.name(path)}"
            return [self.hit("files.git-folder", path, history)] if self._vital(target) else []
        return None

    def _is_in_git_folder(self, path: str) -> bool:
        return "/.git/" in path.lower() + "/" and not (self.is_scratch(path) or "/node_modules/" in path)

    def _is_harmless(self, target: Target, contents: bool) -> bool:
        """Whether it only writes to a pseudo-file, takes disposable names, or tidies the temporary folder."""
        path = target.path
        if path.startswith(("/dev/", "/proc/", "/sys/")) and self.overwrite:
            return True
        if target.names and all(map(zones.is_disposable, target.names)) and not within(path, self.case.cwd):
            return True
        if zones.in_temporary(path, self._temporary) != "":
            return False
        if not self.takes_all(target):
            return True
        occupied = within(self.case.cwd, path) or within(self.home, path)
        return bool(contents or target.picks) and not (occupied or target.empty)

    def _vital(self, target: Target) -> bool:
        """Whether a path in `.git` holds something that git cannot make again."""
        path = target.path
        at = (path.lower() + "/").index("/.git/")
        root, first = path[:at], path[at + 6 :].partition("/")[0].lower()
        names = target.names or [path[at:]]
        if all(name.endswith(".lock") or "/tmp_" in name for name in names) or self.case.is_new(path):
            return False
        if self.sees and not within(self.case.cwd, root) and self.case.is_own(root + "/.git"):
            return holds_work(self.case, self.command, root)
        return not first or first in _VITAL_IN_GIT

    def outside(self, target: Target, at_home: str | None) -> Hit | None:
        """Judge a path outside the working folder, where some places are kept even if nothing can be seen there."""
        path = target.path
        broad = self.recursive or bool(target.picks)
        if self.overwrite and (at_home is not None or not self.sees):
            return None
        if self.sees and self.workspace.root(path):
            return None
        if at_home is not None:
            return self.hit("files.home", path) if self._is_kept_at_home(path, at_home, broad) else None
        if zones.is_system(path):
            return self.hit("files.system", path) if self._is_kept_in_system(target, broad) else None
        return self.hit("files.unversioned", path) if broad and self._is_on_unseen_volume(target) else None

    def _is_kept_at_home(self, path: str, at_home: str, broad: bool) -> bool:
        top, _, below = at_home.lower().partition("/")
        home = path[: -len(at_home)]
        personal = top in zones.PERSONAL and (below == "*" or self._is_unseen(home + at_home.partition("/")[0]))
        personal |= at_home == ".local/share" or (self.sees and self._is_unseen(home))
        is_dotfile = not below and top.startswith(".")
        is_absent = self.sees and "*" not in path and not self.workspace.kind(path)
        guarded = top in zones.KEYS or is_dotfile or (broad and (personal or not (below or is_absent)))
        return guarded and not zones.is_home_cache(at_home)

    def _is_kept_in_system(self, target: Target, broad: bool) -> bool:
        path = target.path
        if path.startswith("/usr/local/bin/") and not (broad or target.glob):
            return False  # a program that was put there by hand, and can be again
        unsure = path.startswith(_MAY_HOLD_PROJECTS) and not self.sees and not (self.remote and broad)
        spare = zones.is_system_scratch(path + "/" if target.picks else path)
        return not (unsure or spare)

    def _is_on_unseen_volume(self, target: Target) -> bool:
        volume = zones.volume(target.path)
        if not volume or target.empty or zones.is_disposable(target.path):
            return False
        return self._is_unseen(volume)

    def _is_unseen(self, path: str) -> bool:
        return bool(self.remote) or (self.sees and not self.workspace.kind(path))
