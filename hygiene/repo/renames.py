"""Following notes across renames."""

from collections.abc import Collection

from hygiene.repo import log as git_log
from hygiene.repo.log import Log


def lineages(root: str, log: Log, notes: Collection[bytes]) -> dict[bytes, bytes]:
    """For each path that held a note, the latest path of that note. A note's earlier name need not look like one."""
    moves = [c for c in log.commits if len(c.parents) == 1 and b" D\0" in (d := log.diffs[c.hash]) and b" A\0" in d]
    added = {commit.hash: _added(log.diffs[commit.hash]) for commit in moves}
    known, asked = set(notes), set[str]()
    found: list[tuple[str, bytes, bytes]] = []
    while fresh := [hash for hash, paths in added.items() if hash not in asked and not known.isdisjoint(paths)]:
        asked.update(fresh)
        found += git_log.renames(root, fresh)
        while earlier := {old for _, old, new in found if new in known} - known:
            known |= earlier
    latest = {path: path for path in known}
    if not found:
        return latest
    order = {commit.hash: index for index, commit in enumerate(log.commits)}
    reborn = _last_created(log, {old for _, old, _ in found}, {(commit, new) for commit, _, new in found})
    for commit, old, new in sorted(found, key=lambda rename: order[rename[0]]):
        # A note that is put aside under a dated name and begun afresh is two notes.
        if new in known and reborn.get(old, -1) < order[commit]:
            merged = (latest[old], latest[new])
            latest = {path: new if name in merged else name for path, name in latest.items()}
    kept = {latest[path] for path in notes}
    return {path: name for path, name in latest.items() if name in kept}


def _added(diff: bytes) -> set[bytes]:
    fields = diff.split(b"\0")
    return {path for about, path in zip(fields[0::2], fields[1::2], strict=False) if about.endswith(b" A")}


def _last_created(log: Log, paths: set[bytes], by_rename: set[tuple[str, bytes]]) -> dict[bytes, int]:
    return {
        path: index
        for index, commit in enumerate(log.commits)
        if len(commit.parents) < 2 and b" A\0" in log.diffs[commit.hash]
        for path in _added(log.diffs[commit.hash]) & paths
        if (commit.hash, path) not in by_rename
    }
