"""One project from the many folders that it was worked on in, once they are no longer on disk to be asked."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from hygiene import paths, places
from hygiene.coffee.steps import Steps

_NESTED_WORKTREE = r"(?:\.claude/worktrees|\.?worktrees)/[^/]+"
# How tools lay out the working copies of one project. The group is the project's own folder or name.
_WORKSPACES = (
    r".*/\.codex/worktrees/[^/]+/([^/]+)",
    r".*/(?:workspaces|\.cursor/worktrees)/([^/]+)/[^/]+",
    r"(?:~|/tmp|/private/tmp)?/\.?worktrees/([^/]+)",  # these folders hold those of many projects, and are none
    rf"(.*?)/{_NESTED_WORKTREE}",
    r"(.*)[-_.]worktrees/[^/]+",
)
_SHARED_FILES = 10  # two projects made from one template have a few in common
_SHARED_PART = 0.25


def is_here(project: str) -> bool:
    folder = os.path.expanduser(project)
    return os.path.isabs(folder) and os.path.isdir(folder)


def root_of(project: str, here: str) -> str | None:
    """Where a project is on this machine: in its own place, or in the current project if that has its name."""
    if is_here(project):
        return os.path.expanduser(project)
    return here if _name(project).lower() in ("", os.path.basename(here).lower()) else None


def recorded_root(folder: str, clone: str) -> str:
    """The root of a working copy, now gone, in which a session began at `folder`. `clone` shows the subfolders."""
    parts = folder.split("/")
    for depth in range(2, len(parts)):
        subfolder = "/".join(parts[depth:])
        is_namesake = subfolder == os.path.basename(places.main_root(clone))  # as a package named like its project
        if subfolder and not is_namesake and os.path.isdir(os.path.join(clone, subfolder)):
            return "/".join(parts[:depth])
    return folder


def inside(path: str, root: str) -> str | None:
    """A file's name in its repository, whichever of the nested worktrees it is in."""
    name = paths.relative(path, root)
    return name and re.sub(rf"^{_NESTED_WORKTREE}/", "", name)


def merged(projects: Iterable[str], steps: Steps) -> dict[str, str]:
    """For each project that is gone and was a working copy of another, that other."""
    recorded = sorted(filter(None, projects))
    owners = {project: _owner(project) for project in recorded if not is_here(project)}
    whole = [project for project in recorded if owners.get(project, project) == project]
    names = {}
    for project, owner in owners.items():
        namesakes = [other for other in whole if _name(other) == owner]
        names[project] = namesakes[0] if len(namesakes) == 1 else owner
    files = defaultdict(set)
    for project, file in zip(steps.column("project"), steps.column("file"), strict=True) if names else ():
        if "/" in file and file[0] != "~" and not paths.is_absolute(file):
            files[names.get(project, project)].add(file)
    alike = _with_the_same_files(files)
    names = {project: alike.get(name, name) for project, name in names.items()}
    return {project: name for project, name in names.items() if project != name}


def _owner(folder: str) -> str:
    layouts = (re.match(layout, folder) for layout in _WORKSPACES)
    return next((found[1] for found in layouts if found), folder)


def _name(project: str) -> str:
    return project.rpartition("/")[2]


def _with_the_same_files(files: dict[str, set[str]]) -> dict[str, str]:
    """A project that is gone joins one that is here, or a larger one, if the same files were worked on in both."""
    joined = {}
    holders: dict[str, list[str]] = defaultdict(list)
    for project in sorted(files, key=lambda project: (not is_here(project), -len(files[project]), project)):
        shared = Counter(holder for file in files[project] for holder in holders[file])
        other, count = min(shared.items(), key=lambda item: (-item[1], item[0]), default=("", 0))
        if count >= max(_SHARED_FILES, _SHARED_PART * len(files[project])) and not is_here(project):
            joined[project] = other
        else:
            for file in files[project]:
                holders[file].append(project)
    return joined
