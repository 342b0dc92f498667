"""Feeding recorded sessions to hooks: each session in order, several sessions at once."""

import json
import os
import re
import tempfile
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import NamedTuple, Protocol

from hygiene import paths, places
from hygiene.agents.claude import matchers
from hygiene.agents.claude.effects import Effect
from hygiene.agents.claude.rebuild import Moment, rebuild
from hygiene.agents.claude.rebuild_lines import identity, raw_lines, session_lines
from hygiene.replay.outside.hooks import Hook
from hygiene.replay.outside.pathmap import PathMap, home_of
from hygiene.replay.outside.process import Processes
from hygiene.replay.outside.scratch import Scratch, remove, write
from hygiene.store.redact import safe_excerpt

_KEPT = 2000  # characters of each answer


class Recording(NamedTuple):
    session: str
    files: Sequence[str]


class Past(Protocol):
    """Where a recorded moment stands in the repository."""

    def root(self, folder: str) -> str | None:
        """The recorded top of the repository, if the recorded folder was in it."""

    def head(self, session: str, moment: Moment) -> str:
        """The commit that was checked out; empty if there was none."""


class Run(NamedTuple):
    event: str
    id: str
    session: str
    time: float
    commit: str
    effect: Effect
    seconds: float
    about: str  # the command, file or prompt


class Runs(NamedTuple):
    by_hook: list[list[Run]]
    offered: Counter[tuple[str, str]]  # each event with each value that a matcher was tried on


class Plan(NamedTuple):
    hooks: Sequence[Hook]
    project: str
    has_history: bool
    session_per_call: bool = False
    since: float = float("-inf")
    until: float = float("inf")


def run(plan: Plan, recordings: Sequence[Recording], past: Past, done: Callable[[], object] = lambda: None) -> Runs:
    """Where sessions share lines, the earlier in `recordings` owns them. `done` is called after each session."""
    # Hooks from one settings file may work together. Those on the command line are rivals, and share nothing.
    teams: dict[object, list[int]] = {}
    for index, hook in enumerate(plan.hooks):
        if not hook.skipped:
            teams.setdefault(hook.source or index, []).append(index)
    events = {event for hook in plan.hooks for event in hook.events}
    copies = _copied_lines(recordings)
    workers = max(1, min(len(recordings), _cores()))
    found = Runs([[] for _ in plan.hooks], Counter())
    idle: SimpleQueue[list[Scratch]] = SimpleQueue()

    def replay(recording: Recording) -> tuple[list[tuple[int, Run]], list[tuple[str, str]]]:
        moments = rebuild(recording.files, events, copies[recording.session])
        moments = [moment for moment in moments if plan.since <= moment.time < plan.until]
        spaces = idle.get()
        try:
            runs = [
                entry
                for team, scratch in zip(teams.values(), spaces, strict=True)
                for entry in _session(plan, team, scratch, recording.session, moments, past)
            ]
        finally:
            idle.put(spaces)
        done()
        return runs, [(moment.event, matchers.subject(moment.payload) or "") for moment in moments]

    with scratch_folder() as (top, processes), ThreadPoolExecutor(workers) as pool:
        for _ in range(workers):
            chosen = [[plan.hooks[index] for index in team] for team in teams.values()]
            idle.put([Scratch(tempfile.mkdtemp(dir=top), plan.project, c, processes, plan.has_history) for c in chosen])
        longest_first = sorted(recordings, key=lambda recording: -sum(map(os.path.getsize, recording.files)))
        try:
            for runs, offered in pool.map(replay, longest_first):
                found.offered.update(offered)
                for index, one in runs:
                    found.by_hook[index].append(one)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            processes.stop()
    for ordered in found.by_hook:
        ordered.sort(key=lambda one: (one.time, one.session))
    return found


@contextmanager
def scratch_folder() -> Iterator[tuple[str, Processes]]:
    top, processes = tempfile.mkdtemp(prefix="hygiene-"), Processes()
    try:
        yield top, processes
    finally:
        processes.stop()
        remove(top)


def transcript_path(scratch: Scratch, session: str) -> str:
    return os.path.join(scratch.config, "projects", places.project_slug(scratch.project), f"{session}.jsonl")


def accepts(hook: Hook, moment: Moment, root: str) -> bool:
    if moment.event not in hook.events or not matchers.matches(hook.matcher, matchers.subject(moment.payload)):
        return False
    return matchers.passes(hook.condition, moment.payload, root)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _copied_lines(recordings: Iterable[Recording]) -> dict[str, Collection[str]]:
    owned: set[str] = set()
    copies: dict[str, Collection[str]] = {}
    for session, files in recordings:
        own = {identity(line.record) for line in session_lines(files)} - {""}
        copies[session] = own & owned
        owned |= own
    return copies


def _session(
    plan: Plan, team: Sequence[int], scratch: Scratch, recorded: str, moments: Sequence[Moment], past: Past
) -> Iterator[tuple[int, Run]]:
    stage = None
    for moment in moments:
        root = past.root(moment.cwd)
        for index in team:
            hook = plan.hooks[index]
            if not accepts(hook, moment, root or moment.cwd):
                continue
            stage = stage or _Stage(scratch, {other.cwd for other in moments}, past, plan.project)
            commit = past.head(recorded, moment)
            scratch.check_out(commit, moment.branch)
            session = str(uuid.uuid5(stage.session, moment.id) if plan.session_per_call else stage.session)
            effect, seconds = scratch.run(hook, moment.event, *stage.payload(moment, session), session)
            effect = effect._replace(text=effect.text[:_KEPT], error=_error_summary(effect.error))
            about = _about(moment) if effect.text or effect.error else ""
            yield index, Run(moment.event, moment.id, recorded, moment.time, commit, effect, seconds, about)


def _error_summary(error: str) -> str:
    """A traceback says what went wrong in its last line."""
    return f"{error.partition(':')[0]}: {error.splitlines()[-1]}"[:_KEPT] if "Traceback" in error else error[:_KEPT]


def _about(moment: Moment) -> str:
    given = moment.payload.get("tool_input", {})
    detail = given.get("command") or moment.payload.get("prompt")
    if not detail:
        detail = f"{matchers.subject(moment.payload) or moment.event} {given.get('file_path', '')}"
    return safe_excerpt(str(detail), 120)


class _Stage:
    """One session in a scratch space: its new id, its paths, and its transcripts as they grow."""

    def __init__(self, scratch: Scratch, folders: Collection[str], past: Past, project: str) -> None:
        scratch.reset()
        self.session = uuid.uuid4()
        self._scratch = scratch
        self._file = transcript_path(scratch, str(self.session))
        self._mirrors: dict[str, _Mirror] = {}
        known = {paths.canonical(os.path.realpath(project)): scratch.project}
        known[paths.canonical(places.config_dir())] = scratch.config
        for number, folder in enumerate(sorted(map(paths.canonical, folders))):
            root, home = past.root(folder), home_of(folder)
            if root:
                known[root] = scratch.project
            if home:
                known.setdefault(home, scratch.home)
            if root and home:
                slug = places.project_slug(root)
                known[f"{home}/.claude/projects/{slug}"] = os.path.dirname(self._file)
            if PathMap(known).folder(folder) is None:
                known[folder] = os.path.join(scratch.temp, f"elsewhere-{number}")
        self._paths = PathMap(known)

    def payload(self, moment: Moment, session: str) -> tuple[bytes, str]:
        """The hook's input, and the folder to run it in."""
        own = {"session_id": session, "transcript_path": self._file}
        self._mirror(self._file, *moment.transcript)
        if moment.agent_transcript:
            name = os.path.basename(moment.agent_transcript[0]).removesuffix(".gz")
            own["agent_transcript_path"] = os.path.join(self._file.removesuffix(".jsonl"), "subagents", name)
            self._mirror(own["agent_transcript_path"], *moment.agent_transcript)
        cwd = self._paths.folder(moment.cwd) or self._scratch.project
        own["cwd"] = cwd = cwd if self._scratch.holds(cwd) else self._scratch.project
        recorded = _compact({name: value for name, value in moment.payload.items() if name != "cwd"})
        # A lone surrogate goes back to being the escape that it was.
        return f"{_compact(own)[:-1]},{self._paths.json(recorded)[1:]}\n".encode("utf-8", "backslashreplace"), cwd

    def _mirror(self, copy: str, source: str, size: int) -> None:
        mirror = self._mirrors.get(copy)
        if not mirror or mirror.source != source or mirror.size > size:
            remove(copy)
            mirror = self._mirrors[copy] = _Mirror(source)
        if text := mirror.advance(size):
            text = re.sub(r'("sessionId": ?")[^"]*', rf"\g<1>{self.session}", self._paths.json(text))
            write(copy, text.encode("utf-8", "surrogateescape"), "ab")


class _Mirror:
    def __init__(self, source: str) -> None:
        self.source, self.size, self._lines = source, 0, raw_lines(source)

    def advance(self, size: int) -> str:
        """The lines that were written until the file had that size."""
        added = []
        while self.size < size and (line := next(self._lines, b"")):
            self.size += len(line)
            added.append(line)
        return b"".join(added).decode("utf-8", "surrogateescape").removeprefix("\ufeff")


def _compact(value: object) -> str:
    """As the client writes JSON, since some hooks search it as text."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
