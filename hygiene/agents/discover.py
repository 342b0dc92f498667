"""Finding transcripts: a repository's own, everyone's, or those that the user named."""

import glob
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from json import loads

from hygiene import paths, places
from hygiene.model import InputError

_SUFFIXES = (".jsonl", ".jsonl.gz", ".ndjson")
_SLUG_KEPT = 200  # the client cuts a longer folder name and adds a hash
_HEAD_BYTES = 4 * 1024**2


def find(root: str) -> list[str]:
    """The transcripts of sessions that began in a repository, its subfolders or its worktrees."""
    trees = {form(tree) for tree in places.worktrees(root) for form in (os.path.abspath, os.path.realpath)}
    slugs = {places.project_slug(tree).lower()[:_SLUG_KEPT] for tree in trees}

    def is_inside(cwd: str) -> bool:
        return any(paths.relative(paths.canonical(cwd), paths.canonical(tree)) is not None for tree in trees)

    found = [file for file in _below(places.codex_sessions_dir()) if is_inside(first_folder(file))]
    for folder in _project_folders():
        if (name := os.path.basename(folder)).lower().startswith(tuple(slugs)):
            for file in _below(folder):
                # `app/two` and `app-two` share a name, so the file decides, unless someone moved it here.
                cwd = first_folder(file)
                if is_inside(cwd) or (name.lower() in slugs and places.project_slug(cwd) != name):
                    found.append(file)
    return sorted(found)


def strays(root: str) -> list[str]:
    """Transcripts from folders that are gone and may have been its worktrees: beside it, or named after it."""
    parent, _, name = paths.canonical(places.main_root(root)).lower().rpartition("/")

    def may_have_been(cwd: str) -> bool:
        folder = paths.canonical(cwd).lower()
        related = name in folder or folder.rpartition("/")[0] == parent
        return bool(cwd) and related and not os.path.exists(cwd)

    found = [file for file in _below(places.codex_sessions_dir()) if may_have_been(first_folder(file))]
    for files in (list(_below(folder)) for folder in _project_folders()):
        if may_have_been(next(filter(None, map(first_folder, files)), "")):
            found += files
    return sorted(found)


def _project_folders() -> list[str]:
    top = places.projects_dir()
    return [os.path.join(top, name) for name in os.listdir(top)] if os.path.isdir(top) else []


def everything() -> list[str]:
    return sorted([*_below(places.projects_dir()), *_below(places.codex_sessions_dir())])


def expand(given: Iterable[str]) -> list[str]:
    """Files, folders and globs as files, each once. A session's file brings its subagents' files."""
    files: dict[str, str] = {}
    for name in map(os.path.expanduser, map(os.fspath, given)):
        matches = [name] if os.path.exists(name) else sorted(glob.glob(name, recursive=True, include_hidden=True))
        if not matches:
            cause = "matches no file" if glob.has_magic(name) else "does not exist"
            raise InputError(f"{name} {cause}. Name a transcript, a folder of them, or a glob.")
        for match in matches:
            if os.path.exists(match) and not (os.path.isfile(match) or os.path.isdir(match)):
                raise InputError(f"{match} is a pipe or a device, which can be read only once. Pipe it to `-` instead.")
            for file in _below(match) if os.path.isdir(match) else [match, *subagent_files(match)]:
                files.setdefault(os.path.realpath(file), file)
    return sorted(files.values())


def subagent_files(transcript: str) -> list[str]:
    return list(_below(os.path.join(session_key(transcript), "subagents")))


def session_key(file: str) -> str:
    """The same for a session's file and for those of its subagents."""
    return re.sub(r"[\\/]subagents[\\/].*|\.jsonl(?:\.gz)?$", "", os.fspath(file))


def first_folder(file: str) -> str:
    """The folder in which a transcript begins; empty if it names none."""
    from hygiene.agents.lines import open_lines

    try:
        with open_lines(file, glance=True) as stream:
            read = 0
            while read < _HEAD_BYTES and (raw := stream.readline(_HEAD_BYTES)):
                if found := re.search(rb'"cwd":\s*("(?:[^"\\]|\\.)+")', raw):
                    return str(loads(found[1]))
                read += len(raw)
    except (OSError, ValueError, EOFError, zlib.error):
        pass  # the reader says what is wrong with it
    return ""


def _below(top: str) -> Iterator[str]:
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if name not in (".git", "node_modules"))
        yield from (os.path.join(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
