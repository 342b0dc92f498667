"""The project as a live hook sees it, on the disk."""

import os
from collections.abc import Sequence

from hygiene import paths, places
from hygiene.checks.project import Project, Revision
from hygiene.checks.workspace import Unsettled
from hygiene.guard.workspace import WorkspaceNow
from hygiene.model import Call, Event, Unknown
from hygiene.text import decode

_MOST_BYTES = 4 * 1024**2
_HISTORY_SECONDS = 0.8  # a session is waiting


class ProjectNow(Project):
    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._workspace = WorkspaceNow()  # it keeps git's answers, which every rule may ask for

    def inside(self, path: str) -> str | None:
        """In any working tree of the repository, and through links to it."""
        folder, name = os.path.split(path)
        real = os.path.realpath(path) if os.path.isdir(path) else os.path.join(os.path.realpath(folder), name)
        root, tree = os.path.realpath(self.root), places.repository_root(real)
        is_worktree = tree and os.path.realpath(places.main_root(tree)) == os.path.realpath(places.main_root(root))
        return paths.relative(paths.canonical(real), paths.canonical(tree if tree and is_worktree else root))

    def text_before(self, call: Call, path: str) -> str | Unknown:
        return _text(path) if os.path.isfile(path) else ""

    def text_now(self, path: str) -> str | None:
        text = _text(path) if os.path.isfile(path) else None
        return text if isinstance(text, str) else None

    def changed_in_git(self, event: Event, began: float) -> Sequence[str]:
        workspace, root = WorkspaceNow(), paths.canonical(self.root)
        log = ("log", f"--since={int(began)} +0000", "--format=", "--name-only", "--no-renames", "-z")
        try:
            changes = [change.path for change in workspace.changes(root) if change.code != "!!"]
            committed = workspace.git_says(root, *log, may_fail=True).split("\0")
        except Unsettled:  # not a repository
            return ()
        return [*(paths.relative(path, root) or "" for path in changes), *committed]

    def is_ignored(self, path: str) -> bool:
        try:
            return bool(self._workspace.git_says(self.root, "check-ignore", "--", f"./{path}", may_fail=True))
        except Unsettled:
            return False

    def revision(self, event: Event) -> Revision | None:
        from hygiene.live import revision

        return revision.at(self.root, _HISTORY_SECONDS)


def _text(path: str) -> str | Unknown:
    try:
        with open(path, "rb") as file:
            raw = file.read(_MOST_BYTES + 1)
    except OSError as error:
        return Unknown(f"the file cannot be read ({error.strerror})")
    return decode(raw) if len(raw) <= _MOST_BYTES else Unknown("the file is too large to compare")
