"""What remains of a hit once its files are saved, on request or unasked."""

from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Found, Hit


def less_saved(case: Case, hit: Hit) -> Hit | None:
    """The hit without the files that `hygiene save` holds as they are now; None if that is all of them."""
    if not hit.files:
        return hit
    return _only(case, hit, [path for path in hit.files if not case.workspace.is_saved(path)])


def after_saving(case: Case, found: list[Found], everything: bool) -> list[Found]:
    """What still stops, given that some files are saved unasked. They are saved only if the line can then run."""
    asking, files = [], []
    for command, hit in found:
        unasked = set(_unasked(case, hit, everything))
        files += sorted(unasked)
        rest = _only(case, hit, [path for path in hit.files if path not in unasked]) if unasked else hit
        if rest:
            asking.append((command, rest))
    if asking or not files:
        return asking
    problems = case.workspace.save(case.cwd, files, case.line.text)
    left = ((command, _not_saved(case, hit, problems)) for command, hit in found)
    return [(command, hit) for command, hit in left if hit]


def _unasked(case: Case, hit: Hit, everything: bool) -> list[str]:
    """The files to save without a stop: lock files and what the agent made, or with `everything` all of them."""
    if everything:
        return list(hit.files)
    is_agents = case.workspace.agent_made
    return [path for path in hit.files if zones.is_lock_file(path) or (path in hit.loose and is_agents(path))]


def _only(case: Case, hit: Hit, files: list[str]) -> Hit | None:
    """The hit, for some of its files."""
    if not files:
        return None
    if len(files) == len(hit.files):
        return hit
    return hit._replace(lost=case.names(files, hit.label), paths=tuple(files), files=tuple(files))


def _not_saved(case: Case, hit: Hit, problems: dict[str, str]) -> Hit | None:
    """What a save has left of a hit, given why it skipped each path."""
    left = [path for path in hit.files if not case.workspace.is_saved(path)] if problems else []
    rest = _only(case, hit, left)
    if rest is None:
        return None
    problem = problems.get(left[0]) or next(iter(problems.values()))
    return rest._replace(lost=f"{rest.lost} (not saved: {problem})", files=(), unsavable=True)
