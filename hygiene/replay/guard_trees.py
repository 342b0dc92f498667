"""Judging the guard's undecided calls again, on the working tree as it can be rebuilt."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import NamedTuple

from hygiene import engine, paths
from hygiene.checks import Check, Context, destructive
from hygiene.config import Settings
from hygiene.engine import Engine
from hygiene.model import Call, Finding
from hygiene.replay import cores, workers
from hygiene.replay.past import Past
from hygiene.replay.projects import ProjectMap
from hygiene.replay.scan import Scan
from hygiene.replay.settle import Settled
from hygiene.replay.tree.rebuilding import Rebuilder
from hygiene.replay.tree.state import Tree
from hygiene.replay.tree.workspace import RebuiltWorkspace
from hygiene.repo import objects
from hygiene.repo.history import History
from hygiene.shell import known, parse
from hygiene.shell.options import options

_REMOVERS = ("rm", "remove-item", "del")


class Evidence(NamedTuple):
    scan: Scan
    past: Past
    project_map: ProjectMap
    commit_calls: Mapping[str, Settled]


def settle(evidence: Evidence, settings: Settings | None, meanwhile: Callable[[], object]) -> None:
    """Decide the guard's doubts in the scan's findings, drop them, or give them a likely answer.

    With no `settings`, each session has its own project's. `meanwhile` runs while workers rebuild the trees.
    """
    scan = evidence.scan
    doubts: dict[str, list[Finding]] = defaultdict(list)
    kept: list[Finding] = []
    for finding in scan.findings:
        is_doubt = finding.check == destructive.NAME and not finding.decided
        (doubts[finding.session] if is_doubt else kept).append(finding)
    written = _written(evidence) if doubts else set()
    weights = {session: _weight(session, evidence) for session in doubts}
    is_worth_forking = cores.CAN_FORK and sum(weights.values()) > workers.BATCH_BYTES

    def look_again(session: str) -> Scan:
        return _looked_again(doubts[session], evidence, written, settings)

    largest_first = sorted(doubts, key=weights.__getitem__, reverse=True)
    looks = dict(cores.outcomes(look_again, largest_first, meanwhile, in_parallel=is_worth_forking))
    for session in doubts:
        kept += looks[session].findings
        scan.faults += looks[session].faults
    scan.findings = kept


def _weight(session: str, evidence: Evidence) -> int:
    """How many bytes would be read again."""
    project = evidence.past.home_of(session)
    return sum(map(workers.weight_of, evidence.scan.sessions[session].files)) if project and project.history else 0


def _written(evidence: Evidence) -> set[str]:
    """The files that any session wrote whole, and a sample of those that it read or edited."""
    touched = {path for session in evidence.scan.sessions.values() for path in session.touched}
    return {place.path for place in map(evidence.project_map.locate, touched) if place}


def _looked_again(doubts: list[Finding], evidence: Evidence, written: set[str], settings: Settings | None) -> Scan:
    """What becomes of one session's doubts, and the guard's faults on the way."""
    session = doubts[0].session
    project = evidence.past.home_of(session)
    if project is None or project.history is None:
        return Scan(findings=doubts)
    look = Scan()
    files = evidence.scan.sessions[session].files
    doubts = sorted(doubts, key=lambda doubt: doubt.time)
    calls = {doubt.id for doubt in doubts}
    with closing(objects.Reader(project.root)) as reader:
        rebuilder = Rebuilder(files, project, evidence.project_map, evidence.commit_calls, reader, up_to=calls)
        second_look = _SecondLook(rebuilder, project.history, written, settings or project.settings, look.note_fault)
        look.findings += filter(None, map(second_look.judged, doubts))
    return look


def _is_the_guard(check: Check) -> bool:
    return check is destructive.CHECK


class _SecondLook:
    def __init__(
        self, rebuilder: Rebuilder, history: History, written: set[str], settings: Settings, on_fault: engine.OnFault
    ) -> None:
        self._rebuilder, self._history = rebuilder, history
        self._settings, self._on_fault = settings, on_fault
        tops = {
            path: rebuilder.top_of(path)
            for call in rebuilder.calls.values()
            if call.kind == "write"
            for path in call.paths
        }
        self._written = written | {path[len(top) + 1 :] for path, top in tops.items() if top}

    def judged(self, doubt: Finding) -> Finding | None:
        """None where the guard would surely have let the call through."""
        call = self._rebuilder.calls.get(doubt.id)
        top = call and self._rebuilder.top_of(call.cwd)
        if not call or not top:
            return doubt
        self._rebuilder.advance(call.time, before_call=call.id)
        tree = self._rebuilder.tree(top, call.time, call.branch)
        workspace = RebuiltWorkspace(tree, top, call.branch, lambda path: self._is_agents(path, call))
        unknown = self._suppose_targets(call, workspace)
        judge = Engine(
            engine.triggers(self._settings, _is_the_guard),
            Context(self._settings, None, workspace),
            self._on_fault,
        )
        stop = next(judge.findings([call]), None)
        if stop is None:
            return _likely(doubt, "pass", _why_it_passes(doubt, call, workspace)) if workspace.guessed else None
        if not stop.decided:
            return doubt
        lost = [paths.relative(path, top) or path for part in stop.parts for path in part.paths]
        untracked = [path for path in lost if not tree.holds(tree.head, path)]
        stop = stop._replace(details={**(stop.details or {}), "paths": lost, "untracked": untracked})
        if not lost or any(_is_surely_uncommitted(path, tree) for path in lost):
            return stop
        if any(path.startswith(tuple(unknown)) for path in lost):
            grounds = f"git never had {unknown[0]}, and no recorded call made it"
        else:
            grounds = f"the session changed {lost[0]}, and no commit of it is recorded"
        return _likely(stop._replace(decided=False), "stop", grounds)

    def _suppose_targets(self, call: Call, workspace: RebuiltWorkspace) -> list[str]:
        """An agent removes what it has seen, so a target that neither the tree nor history has was untracked."""
        unknown = []
        for command in parse(call.command, call.dialect, call.cwd).commands:
            given = options(command.args if command.name in _REMOVERS else [])
            for word in given.operands:
                path = paths.relative(command.path(word), workspace.top)
                if not path or not known(path) or word in command.line.globs or path in workspace.tree.work:
                    continue
                if not (workspace.tree.paths(path) or path in self._history.files or path in self._history.folders):
                    workspace.suppose(path, is_folder=given.has("-r", "-R") and "." not in path.rpartition("/")[2][1:])
                    unknown.append(path)
        return unknown

    def _is_agents(self, path: str, call: Call) -> bool:
        """Whether some session wrote the file, or an earlier command of this one named it or a folder of it."""
        if path in self._history.files and path not in self._written:
            return False
        if path in self._written or any(file.startswith(f"{path}/") for file in self._written):
            return True
        earlier = [other.command for other in self._rebuilder.calls.values() if other.time < call.time]
        makers = [
            line for line in earlier if any(mark in line for mark in (">", "mkdir", "cp ", "mv ", "touch", " -o"))
        ]
        parts = path.split("/")
        new = [name for depth, name in enumerate(parts, 1) if "/".join(parts[:depth]) not in self._history.folders]
        return any(name in line for name in new for line in makers)


def _is_surely_uncommitted(path: str, tree: Tree) -> bool:
    if path not in tree.work or not tree.holds(tree.head, path):
        return False  # who made an untracked file, and so whether it is scratch, is only ever a guess
    return tree.listed or (tree.work[path].exact and path in tree.confirmed)


def _why_it_passes(doubt: Finding, call: Call, workspace: RebuiltWorkspace) -> str:
    if doubt.kind == "git.force-push":
        return f"the branch was {call.branch}, which is not a shared one"
    if workspace.saved:
        return f"{workspace.saved[0]} is a lock file or the agent's own, so it would be saved and let through"
    return "nothing recorded shows uncommitted work in what it touches"


def _likely(finding: Finding, answer: str, grounds: str) -> Finding:
    return finding._replace(details={**(finding.details or {}), "likely": answer, "grounds": grounds})
