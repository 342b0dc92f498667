"""Finding snapshots, and the files in one."""

import os
import shutil
import time
from collections.abc import Sequence
from typing import NamedTuple

from hygiene import paths
from hygiene.guard.snapshots import explicit, sweep
from hygiene.guard.snapshots.records import DISK, STAGES, Entry, Listing, Snapshot
from hygiene.guard.snapshots.store import Store
from hygiene.guard.workspace import project_of
from hygiene.model import InputError

_PREFERRED = (DISK, "staged", "ours", "theirs", "base")


class Found(NamedTuple):
    snapshot: Snapshot
    listing: Listing


def listed(folder: str | None) -> list[Found]:
    """Those of a folder's project, its other working trees included, or with None of any; newest first."""
    store, oldest = Store(), time.time() - explicit.user_limits().seconds
    held = store.held()
    listings: dict[str, Listing | None] = {}
    project = folder and project_of(folder)
    found = []
    for snapshot in store.snapshots():
        if snapshot.time < oldest or (project and not _belongs(snapshot.root, project)):
            continue
        if snapshot.listing not in listings:
            listings[snapshot.listing] = _still_held(store.listing(snapshot), held)
        listing = listings[snapshot.listing]
        if listing:
            found.append(Found(snapshot, listing))
    return found


def _belongs(root: str, project: str) -> bool:
    return paths.relative(root, project) is not None or project_of(root) == project


def _still_held(listing: Listing | None, held: set[str]) -> Listing | None:
    """A sweep can overtake a snapshot that is being written."""
    if not listing:
        return None
    gone = [(entry.path, "the store no longer holds it") for entry in listing.entries if entry.content not in held]
    return Listing([entry for entry in listing.entries if entry.content in held], listing.skipped + gone)


def by_id(id: str) -> Found:
    """The start of an id is enough."""
    store = Store()
    names = [name for name in store.names() if name.startswith(id)]
    if len(names) > 1:
        raise InputError(f"{len(names)} snapshots have an id that starts with {id!r}. Give more of it.")
    if not names:
        raise InputError(f"There is no snapshot {id!r}; it may have expired. `hygiene restore` lists them.")
    snapshot = store.snapshot(*names[0].split("."))
    listing = _still_held(store.listing(snapshot), store.held()) if snapshot else None
    if not (snapshot and listing):
        raise InputError(f"Snapshot {id} is damaged or has expired. `hygiene restore` lists the others.")
    return Found(snapshot, listing)


def choose(found: Found, wanted: Sequence[str], folder: str, version: str) -> Listing:
    """One version of each file at or under the wanted paths, or of all; and those of them that were skipped."""
    if version and version not in STAGES:
        raise InputError(f"There is no version {version!r}. Use one of: {', '.join(STAGES)}.")
    root, listing = found.snapshot.root, found.listing
    offered = [entry for entry in listing.entries if entry.version == version or not version]
    if not wanted:
        if version and not offered:
            raise InputError(f"Snapshot {found.snapshot.id} holds no {version} version of any file.")
        return Listing(_one_version_each(offered), listing.skipped)
    chosen = Listing([], [])
    for given in wanted:
        # A path is read from the current folder, or else from the root, as the list shows it.
        for target in (explicit.real(os.path.join(folder, given)), paths.canonical(given, root)):
            entries = [entry for entry in offered if _is_under(entry.path, root, target)]
            if entries:
                chosen.entries += entries
                chosen.skipped += [skip for skip in listing.skipped if _is_under(skip[0], root, target)]
                break
        else:
            raise InputError(_why_absent(found, given, folder, version))
    return Listing(_one_version_each(chosen.entries), chosen.skipped)


def _is_under(path: str, root: str, target: str) -> bool:
    return paths.relative(paths.canonical(path, root), target) is not None


def _one_version_each(entries: list[Entry]) -> list[Entry]:
    """A file that was only in the index gives way to a folder that stood at its path, or a file at its folder's."""
    best: dict[str, Entry] = {}
    folders: set[str] = set()
    for entry in sorted(entries, key=lambda entry: _PREFERRED.index(entry.version)):
        above = {entry.path[:at] for at, character in enumerate(entry.path) if character == "/"}
        if entry.path not in best and entry.path not in folders and best.keys().isdisjoint(above):
            best[entry.path] = entry
            folders |= above
    return sorted(best.values(), key=lambda entry: entry.path)


def _why_absent(found: Found, given: str, folder: str, version: str) -> str:
    snapshot = found.snapshot
    targets = (explicit.real(os.path.join(folder, given)), paths.canonical(given, snapshot.root))
    for path, reason in found.listing.skipped:
        if paths.canonical(path, snapshot.root) in targets:
            return f"Snapshot {snapshot.id} skipped {path}: {reason}."
    if version:
        return f"Snapshot {snapshot.id} holds no {version} version of {given}."
    head = snapshot.heads.get("")
    hint = f" If it was as committed then, git has it in {head[:12]}." if head else ""
    return f"Snapshot {snapshot.id} does not hold {given}.{hint}"


def empty() -> int:
    """Delete every snapshot, of every project. Returns the bytes that this frees."""
    store = Store()
    size = sweep.size_of(store)
    for folder in (store.records, store.folder):  # records first, so that none outlives its contents
        if os.path.isdir(folder):
            shutil.rmtree(folder)
    return size
