"""The git commands that drop commits: of branches and of the reflog."""

import re
from collections.abc import Iterator

from hygiene.checks.destructive.case import Hit, listed
from hygiene.checks.destructive.git_call import GitCase
from hygiene.checks.destructive.git_stash import drop_stashes
from hygiene.checks.destructive.patterns import like
from hygiene.shell import Command, known
from hygiene.shell.options import git_call, options

_AT_ONCE = ("now", "all", "0")


def branch(call: GitCase) -> Iterator[Hit]:
    """Judge deleting a branch, or putting another commit in its place."""
    given, words = call.given, call.given.operands
    forced = given.has("-f", "--force")
    if given.has("-r", "--remotes") or not words:
        return
    if given.has("-D") or (forced and given.has("-d", "--delete")):
        yield from _delete_branches(call)
    elif given.has("-M", "-C") or (forced and given.has("-m", "--move", "-c", "--copy")):
        yield from _move_branch(call, words[-1], target=words[0] if len(words) > 1 else "HEAD")
    elif forced:
        yield from _move_branch(call, words[0], target=words[1] if len(words) > 1 else "HEAD")


def _delete_branches(call: GitCase) -> Iterator[Hit]:
    history = call.history
    names = [name for word in call.given.operands for name in _branches(call, word)]
    names = [name for name in names if name != history.branch and not merged_on_the_line(call)]
    for name in names:
        history.dropped += [f"refs/heads/{other}" for other in names if other != name]
        yield from _move_branch(call, name, target="")


def _move_branch(call: GitCase, name: str, target: str) -> Iterator[Hit]:
    lost = call.history.left_by_move(target, name)
    return call.history.hits(call.rule, lost, f"refs/heads/{name}")


def merged_on_the_line(call: GitCase) -> bool:
    earlier = call.case.line.commands[: call.command.index]
    return any(
        step.words[:3] == ["gh", "pr", "merge"] and "--auto" not in step.words and call.command.needs_success_of(step)
        for step in earlier
    )


def _branches(call: GitCase, word: str) -> list[str]:
    """A name that another command prints may be that of any branch which its plain filters let through."""
    if known(word):
        return [word]
    hole = call.case.line.holes_in(word)[0][1]
    if hole.kind in ("choice", "variable"):
        return [name.strip() for name in hole.choices]
    names = call.history.ask("for-each-ref", "--format=%(refname:short)\t[%(upstream:track,nobracket)]", "refs/heads")
    lines = [line.replace("\t[", "\t[origin: ") for line in names.splitlines()]
    source = hole.source
    while source:
        listing = git_call(source)
        if listing is None:
            lines = _filtered(lines, source)
        elif any(arg.startswith("--merged") for arg in listing.args):
            return []
        elif options(source.args, "-e").has("--list", "-l"):
            lines = _matching(lines, options(listing.args, "--format --sort").operands)
        source = source.feeder
    return [line.partition("\t")[0] for line in lines]


def _matching(lines: list[str], globs: list[str]) -> list[str]:
    if not globs:
        return lines
    return [line for line in lines if like(line.partition("\t")[0], "|".join(globs))]


def _filtered(lines: list[str], command: Command) -> list[str]:
    """The lines of a branch listing that a plain `grep` or `awk` lets through."""
    given = options(command.args, "-e")
    patterns = given.values("-e") + given.operands
    if command.name == "grep" and len(patterns) == 1 and re.fullmatch(r"[\w/: \]|-]+", patterns[0]):
        choices = patterns[0].split("|")
        return [line for line in lines if any(choice in line for choice in choices) != given.has("-v")]
    if command.name == "awk" and "gone" in command.text:
        return [line for line in lines if "gone]" in line]
    return lines


def update_ref(call: GitCase) -> Iterator[Hit]:
    words = call.given.operands
    if words:
        yield from _set_ref(call, words[0], target="" if call.given.has("-d") else "".join(words[1:2]))


def refs(call: GitCase) -> Iterator[Hit]:
    """Judge `git refs delete` and `git refs update`."""
    match call.given.operands:
        case ["delete", ref, *_]:
            yield from _set_ref(call, ref, target="")
        case ["update", ref, target, *_]:
            yield from _set_ref(call, ref, target)


def _set_ref(call: GitCase, ref: str, target: str) -> Iterator[Hit]:
    if ref == "refs/stash":
        yield from drop_stashes(call, None)
    elif ref == "HEAD" or ref.startswith("refs/heads/"):
        name = None if ref == "HEAD" else ref.removeprefix("refs/heads/")
        yield from call.history.hits(call.rule, call.history.left_by_move(target, name), ref)


def fetch(call: GitCase) -> Iterator[Hit]:
    """Judge `git fetch`, in which a forced refspec moves a local branch."""
    for spec in call.given.operands[1:]:
        source, _, name = spec.removeprefix("+").partition(":")
        name = name.removeprefix("refs/heads/")
        if name and not name.startswith("refs/") and (spec[0] == "+" or call.given.has("-f", "--force")):
            lost = call.history.left_by_move(f"{call.given.operands[0]}/{source}", name)
            yield from call.history.hits(call.rule, lost, f"refs/heads/{name}")


def expire(call: GitCase) -> Iterator[Hit]:
    given, words = call.given, call.given.operands
    soon = any(value.startswith(_AT_ONCE) for value in given.values("--expire", "--expire-unreachable"))
    if given.has("-n") or not (words[:1] in (["delete"], ["drop"]) or (words[:1] == ["expire"] and soon)):
        return
    if given.has("--all") or any("stash" in word for word in words):
        yield from drop_stashes(call, None)
    history = call.history
    stashes = history.ask("stash", "list", "--format=%H").split()
    said = history.ask("rev-list", "--parents", "--reflog", "--not", "--all", *stashes)
    yield from _unreachable(call, [line.split() for line in said.splitlines()])


def prune(call: GitCase) -> Iterator[Hit]:
    given = call.given
    limit = given.value("--prune") if call.verb == "gc" else given.value("--expire") or "now"
    if not given.has("-n") and (limit or "").startswith(_AT_ONCE):
        said = call.history.ask("fsck", "--connectivity-only", "--dangling", "--no-progress", may_fail=True)
        dangling = [line.split()[2:] for line in said.splitlines() if line.startswith("dangling commit")]
        yield from _unreachable(call, dangling)


def _unreachable(call: GitCase, commits: list[list[str]]) -> Iterator[Hit]:
    """Judge losing the way back to some commits, each given as its hash and those of its parents."""
    parents = {parent for _, *rest in commits for parent in rest}
    tips = [commit for commit, *_ in commits if commit not in parents]
    orphans = {tip: call.history.orphans(tip, []) for tip in tips[:10]}
    titles = [title for lost in orphans.values() for title in lost] or [tip[:8] for tip in tips[10:]]
    if titles:
        save = call.history.keep([tip for tip in orphans if orphans[tip]]) if len(tips) <= 10 else ()
        yield Hit(call.rule, f"the way back to commits that no branch or tag has: {listed(titles)}", save=save)
