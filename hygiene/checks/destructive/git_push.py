"""The pushes that drop commits from a remote."""

from collections.abc import Iterator
from contextlib import suppress

from hygiene.checks.destructive.case import Hit
from hygiene.checks.destructive.git_call import GitCase, NoRepository
from hygiene.checks.destructive.git_refs import merged_on_the_line
from hygiene.checks.destructive.patterns import like
from hygiene.checks.workspace import Unsettled
from hygiene.shell import known
from hygiene.shell.options import git_call, options

_MAIN = "main|master|trunk|develop|dev|production|prod|stable|release"


def push(call: GitCase) -> Iterator[Hit]:
    """Judge a push that mirrors, deletes a main branch, or is forced."""
    given = call.given
    if given.has("-n"):
        return
    if given.has("--mirror", "--prune"):
        yield Hit("git.mirror-push", "every branch and commit that only the remote has")
        return
    refspecs = given.operands[1:]
    deletes_all = given.has("-d", "--delete")
    deleted = [spec.lstrip("+:") for spec in refspecs if deletes_all or spec.lstrip("+").startswith(":")]
    for name in filter(_is_main, deleted):
        yield Hit("git.delete-main", f"the remote branch {name}")
    yield from _delete(call, [name for name in deleted if known(name) and not _is_main(name)])
    if not deleted or len(deleted) < len(refspecs):
        yield from _force(call, refspecs)


def _delete(call: GitCase, names: list[str]) -> Iterator[Hit]:
    """Judge deleting remote branches by what was last fetched of them. A doubt is no reason to stop."""
    if not names or merged_on_the_line(call):
        return
    refs = [f"refs/remotes/{call.given.operands[0]}/{name.removeprefix('refs/heads/')}" for name in names]
    with suppress(Unsettled):
        for ref in refs:
            tip = call.history.resolve(ref)
            if tip:
                yield from call.history.hits("git.branch", call.history.orphans(tip, refs), ref)


def _force(call: GitCase, refspecs: list[str]) -> Iterator[Hit]:
    """A forced push is stopped, and one with a lease only if the branch is shared."""
    given = call.given
    forced = given.has("-f", "--force") or any(spec.startswith("+") for spec in refspecs)
    if not (forced or given.has("--force-with-lease")):
        return
    try:
        names = _pushed_branches(call, refspecs)
    except (Unsettled, NoRepository):
        if not forced:
            raise
        names = ["main"]
    shared = given.has("--all", "--branches") or any(map(_is_main, names))
    if forced or shared:
        instead = "" if shared else _with_lease(call)
        yield Hit(call.rule, "any commits that only the remote has", instead=instead)


def _pushed_branches(call: GitCase, refspecs: list[str]) -> list[str]:
    names = [spec.lstrip("+").rpartition(":")[2] for spec in refspecs] or ["HEAD"]
    return [call.history.branch if name in ("HEAD", "@") or not known(name) else name for name in names]


def _with_lease(call: GitCase) -> str:
    """The same push with `--force-with-lease`; "" if it cannot be written out."""
    command, git = call.command, git_call(call.command)
    if not (git and git.folder) or command.remote or command.env or not all(map(known, command.words)):
        return ""
    before_verb = options(command.args, "-C", stop_at_operand=True)
    if any(name not in ("-C", "--no-pager") for name, _ in before_verb.given):  # such as `-c` or `--git-dir`
        return ""
    words = ["push", "--force-with-lease"]
    for name, value in call.given.given:
        if value is not None:
            words += [f"{name}={value}"] if name.startswith("--") else [name, value]
        elif name not in ("-f", "--force"):
            words.append(name)
    return call.case.git(git.folder, *words, *(word.lstrip("+") for word in call.given.operands))


def _is_main(ref: str) -> bool:
    return like(ref.removeprefix("refs/heads/"), _MAIN)
