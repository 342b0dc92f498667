"""The git commands that drop commits: of branches, stashes, the reflog and remotes."""

import re
from collections.abc import Iterator

from hygiene.checks.destructive.case import Hit, listed
from hygiene.checks.destructive.commits import NEW_COMMIT
from hygiene.checks.destructive.git_call import GitCase, NoRepository
from hygiene.checks.destructive.patterns import like
from hygiene.checks.destructive.tree import Tree, stash_action, steps
from hygiene.checks.workspace import Unsettled
from hygiene.shell import Command, known
from hygiene.shell.options import git_call, options
from hygiene.text import plural

_MAIN = "main|master|trunk|develop|dev|production|prod|stable|release"
_AT_ONCE = ("now", "all", "0")


def branch(call: GitCase) -> Iterator[Hit]:
    given, words = call.given, call.given.operands
    forced = given.has("-f", "--force")
    if given.has("-r", "--remotes") or not words:
        return
    if given.has("-D") or (forced and given.has("-d", "--delete")):
        history = call.history
        names = [name for word in words for name in _branches(call, word)]
        names = [name for name in names if name != history.branch and not _merged_on_the_line(call)]
        for name in names:
            history.dropped += [f"refs/heads/{other}" for other in names if other != name]
            yield from history.hits(call.rule, history.left_by_move("", name), f"refs/heads/{name}")
    elif given.has("-M", "-C") or (forced and given.has("-m", "--move", "-c", "--copy")):
        lost = call.history.left_by_move(words[0] if words[1:] else "HEAD", words[-1])
        yield from call.history.hits(call.rule, lost, f"refs/heads/{words[-1]}")
    elif forced:
        lost = call.history.left_by_move((words[1:] or ["HEAD"])[0], words[0])
        yield from call.history.hits(call.rule, lost, f"refs/heads/{words[0]}")


def _merged_on_the_line(call: GitCase) -> bool:
    earlier = call.case.line.commands[: call.command.index]
    return any(
        one.words[:3] == ["gh", "pr", "merge"] and "--auto" not in one.words and call.command.needs_success_of(one)
        for one in earlier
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
        given = options(source.args, "-e")
        patterns = given.values("-e") + given.operands
        if (listing := git_call(source)) is not None:
            if any(arg.startswith("--merged") for arg in listing.args):
                return []
            if globs := options(listing.args, "--format --sort").operands if given.has("--list", "-l") else []:
                lines = [line for line in lines if like(line.partition("\t")[0], "|".join(globs))]
        elif source.name == "grep" and len(patterns) == 1 and re.fullmatch(r"[\w/: \]|-]+", patterns[0]):
            lines = [line for line in lines if any(part in line for part in patterns[0].split("|")) != given.has("-v")]
        elif source.name == "awk" and "gone" in source.text:
            lines = [line for line in lines if "gone]" in line]
        source = source.feeder
    return [line.partition("\t")[0] for line in lines]


def update_ref(call: GitCase) -> Iterator[Hit]:
    words = call.given.operands
    if words and words[0] == "refs/stash":
        yield from _stashes(call, None)
    elif words and (words[0] == "HEAD" or words[0].startswith("refs/heads/")):
        name = None if words[0] == "HEAD" else words[0].removeprefix("refs/heads/")
        target = "" if call.given.has("-d") else "".join(words[1:2])
        yield from call.history.hits(call.rule, call.history.left_by_move(target, name), words[0])


def fetch(call: GitCase) -> Iterator[Hit]:
    """A forced refspec moves a local branch."""
    for spec in call.given.operands[1:]:
        source, _, name = spec.removeprefix("+").partition(":")
        name = name.removeprefix("refs/heads/")
        if name and not name.startswith("refs/") and (spec[0] == "+" or call.given.has("-f", "--force")):
            lost = call.history.left_by_move(f"{call.given.operands[0]}/{source}", name)
            yield from call.history.hits(call.rule, lost, f"refs/heads/{name}")


def stash(call: GitCase) -> Iterator[Hit]:
    action, rest = stash_action(call.given)
    if action == "clear":
        yield from _stashes(call, None)
    elif action == "drop":
        number = re.fullmatch(r"(?:(?:refs/)?stash@\{)?(\d{1,6})\}?", rest[0] if rest else "0")
        earlier = [(step, stash_action(given)) for step, one, given in steps(call.case, None) if one.verb == "stash"]
        applied = earlier and earlier[-1][1] == ("apply", rest) and call.command.needs_success_of(earlier[-1][0])
        applied = applied or (earlier and earlier[-1][1] == ("show", rest) and _is_exported(call, earlier[-1][0]))
        if call.case.strict or not (applied and call.case.git_steps[-1] is earlier[-1][0]):
            yield from _stashes(call, int(number[1]) if number else None)


def _is_exported(call: GitCase, step: Command) -> bool:
    """Whether `git stash show` has written all of a stash to a file. Its patch leaves out untracked files."""
    written = any(one.saves_output for one in step.redirects)
    if not (written and call.command.needs_success_of(step) and "-p" in step.args):
        return False
    name = next((arg for arg in step.args if arg.startswith("stash@")), "stash")
    return not call.history.resolve(f"{name}^3")


def _stashes(call: GitCase, number: int | None) -> Iterator[Hit]:
    history = call.history
    entries = [line.partition(" ")[::2] for line in history.ask("stash", "list", "--format=%H %gs").splitlines()]
    earlier = [(step, stash_action(given)) for step, one, given in steps(call.case, call.root) if one.verb == "stash"]
    actions = [action for _, (action, _) in earlier if action not in ("list", "show", "apply")]
    if "push" in actions or "save" in actions:
        made = [one for one in Tree(call.case, call.command, call.root, call.root).stashes if one]
        entries = [("", NEW_COMMIT)] * len(made) + entries
    elif actions == ["pop"] and call.command.needs_success_of(earlier[-1][0]) and not earlier[-1][1][1]:
        entries, actions = entries[1:], []
    if number is not None:  # each earlier drop or pop may have moved the rest up by one
        entries = entries[number : number + 1 + sum(action in ("drop", "pop", "branch") for action in actions)]
    lost = [
        (commit, title)
        for commit, title in entries
        if not commit or len(entries) > 30 or not history.stash_is_spare(commit)
    ]
    if lost:
        save = history.keep([commit for commit, _ in lost]) if len(lost) <= 10 and all(c for c, _ in lost) else ""
        yield Hit(
            call.rule, f"{plural(len(lost), 'stash', 'stashes')}: {listed([title for _, title in lost])}", (), save
        )


def expire(call: GitCase) -> Iterator[Hit]:
    given, words = call.given, call.given.operands
    soon = any(value.startswith(_AT_ONCE) for value in given.values("--expire", "--expire-unreachable"))
    if given.has("-n") or not (words[:1] in (["delete"], ["drop"]) or (words[:1] == ["expire"] and soon)):
        return
    if given.has("--all") or any("stash" in word for word in words):
        yield from _stashes(call, None)
    history = call.history
    stashes = history.ask("stash", "list", "--format=%H").split()
    said = history.ask("rev-list", "--parents", "--reflog", "--not", "--all", *stashes)
    yield from _unreachable(call, [line.split() for line in said.splitlines()])


def prune(call: GitCase) -> Iterator[Hit]:
    given = call.given
    limit = given.value("--prune") if call.verb == "gc" else given.value("--expire") or "now"
    if not given.has("-n") and (limit or "").startswith(_AT_ONCE):
        said = call.history.ask("fsck", "--connectivity-only", "--dangling", "--no-progress", may_fail=True)
        yield from _unreachable(
            call, [line.split()[2:] for line in said.splitlines() if line.startswith("dangling commit")]
        )


def _unreachable(call: GitCase, commits: list[list[str]]) -> Iterator[Hit]:
    """Each commit comes with its parents."""
    parents = {parent for _, *rest in commits for parent in rest}
    tips = [commit for commit, *_ in commits if commit not in parents]
    found = {tip: lost for tip in tips[:10] if (lost := call.history.orphans(tip, []))}
    titles = [title for lost in found.values() for title in lost] or [tip[:8] for tip in tips[10:]]
    if titles:
        save = call.history.keep(list(found)) if len(tips) <= 10 else ""
        yield Hit(call.rule, f"the way back to commits that no branch or tag has: {listed(titles)}", (), save)


def push(call: GitCase) -> Iterator[Hit]:
    given = call.given
    if given.has("-n"):
        return
    refspecs = given.operands[1:]
    if given.has("--mirror", "--prune"):
        yield Hit("git.mirror-push", "every branch and commit that only the remote has")
        return
    deleted = [
        spec.lstrip("+:") for spec in refspecs if given.has("-d", "--delete") or spec.lstrip("+").startswith(":")
    ]
    for name in filter(_is_main, deleted):
        yield Hit("git.delete-main", f"the remote branch {name}")
    forced = given.has("-f", "--force") or any(spec.startswith("+") for spec in refspecs)
    if (deleted and len(deleted) == len(refspecs)) or not (forced or given.has("--force-with-lease")):
        return
    names = [spec.lstrip("+").rpartition(":")[2] for spec in refspecs] or ["HEAD"]
    try:
        names = [call.history.branch if name in ("HEAD", "@") or not known(name) else name for name in names]
    except (Unsettled, NoRepository):
        if not forced:
            raise
        names = ["main"]
    shared = given.has("--all", "--branches") or any(map(_is_main, names))
    if forced or shared:
        instead = ""
        if not shared and all(map(known, call.command.words)) and not call.command.remote:
            flags = [name for name, value in given.given if name not in ("-f", "--force") and value is None]
            words = ["push", "--force-with-lease", *flags, *(word.lstrip("+") for word in given.operands)]
            instead = call.case.git(call.command.folder or call.case.cwd, *words)
        yield Hit(call.rule, "any commits that only the remote has", instead=instead)


def _is_main(ref: str) -> bool:
    return like(ref.removeprefix("refs/heads/"), _MAIN)
