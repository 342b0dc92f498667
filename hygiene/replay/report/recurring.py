"""The failures that recur in the replayed sessions."""

from collections.abc import Sequence

from hygiene.coffee.recurring.collector import run_of
from hygiene.coffee.recurring.grouping import Group, Successes, grouped
from hygiene.coffee.recurring.records import Visit
from hygiene.coffee.recurring.remedies import Pattern, explained
from hygiene.replay.audit import Audit


def groups(audit: Audit) -> list[Group]:
    """Largest first."""
    roots = _roots(audit)
    failures = [failure._replace(project=roots.get(failure.session, "")) for failure in audit.scan.failures]
    first_calls = dict(sorted(audit.scan.calls.values(), reverse=True))  # each session's earliest time stays
    return grouped(failures, (Visit(session, time, roots.get(session, "")) for session, time in first_calls.items()))


def patterns(audit: Audit, found: Sequence[Group]) -> list[Pattern]:
    """With their causes and advice. Of the lines that worked, only those that may run the same commands are parsed."""
    roots, successes = _roots(audit), Successes()
    wanted: dict[str, list[list[str]]] = {}  # by project
    for group in found:
        if group.command:
            wanted.setdefault(group.project, []).append(group.command.lower().split())
    for call in audit.scan.worked:
        project = roots.get(call.session, "")
        if project in wanted and _has_words(call.command.lower(), wanted[project]):
            successes.add(run_of(call, call.time, project))
    clones = {project.root for project in audit.project_map.projects if project.history}
    return explained(found, successes, lambda root: root if root in clones else None)


def _has_words(line: str, commands: list[list[str]]) -> bool:
    return any(all(map(line.__contains__, words)) for words in commands)


def _roots(audit: Audit) -> dict[str, str]:
    homes = {session: audit.past.home_of(session) for session in audit.scan.sessions}
    return {session: home.root for session, home in homes.items() if home}
