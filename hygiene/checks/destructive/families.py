"""Handing each command of a line to the families of rules that may care: files, git, data, and plain patterns."""

from collections.abc import Iterator
from functools import cache

from hygiene import paths, places
from hygiene.checks.destructive import allowances, patterns, rulebook
from hygiene.checks.destructive.case import Case, Found, Hit
from hygiene.checks.workspace import Unsettled
from hygiene.config.guard import Rule
from hygiene.shell import Command, known
from hygiene.text import excerpt

# Those that `git` judges. They are named again here so that it is loaded only for them.
_GIT_VERBS = {
    *("reset", "read-tree", "checkout", "checkout-index", "switch", "restore", "rm", "mv", "clean", "worktree"),
    *("submodule", "apply", "fetch", "stash", "branch", "update-ref", "reflog", "gc", "prune", "push"),
    *("refs", "--abort", "--skip"),
}
# These matter only beside a word that wakes the guard.
_NOT_WAKING = ("tar", "zip", "%", "foreach-object", "foreach")
_READERS = ("cat", "grep", "rg", "head", "tail", "less", "ls", "stat", "wc", "diff", "test", "[", "echo", "get-content")


def hits(case: Case, own: tuple[Rule, ...]) -> Iterator[Found]:
    """All that the line would lose. `own` are the settings' rules, beside the built-in ones."""
    matcher = _matcher(own)
    for command in case.line.commands:
        try:
            yield from ((command, hit) for hit in _command(case, command, matcher))
        except Unsettled as error:
            yield command, Hit("files.uncommitted", str(error), decided=False)
    if case.line.problem:
        yield from _unparsed(case, own)


@cache
def _matcher(own: tuple[Rule, ...]) -> patterns.Matcher:
    return patterns.Matcher((*rulebook.builtin(), *own))


def _command(case: Case, command: Command, matcher: patterns.Matcher) -> Iterator[Hit]:
    """Judge one command. The code of each family is loaded only when it is needed."""
    if "hygiene" in case.line.text and _changes_settings(case, command):
        yield Hit(allowances.NEVER_ALLOWED)
    yield from _by_redirections(case, command)
    matched = list(matcher.matching(command))
    families = _families(command)
    if (matched or families or _is_risky_git(command)) and patterns.rehearsal(command):
        return
    yield from _by_rules(case, command, matched)
    yield from _by_git(case, command)
    if "files" in families:
        from hygiene.checks.destructive import files

        yield from files.judge(case, command)
    if "data" in families:
        from hygiene.checks.destructive import data

        if command.name in data.CLIENTS:
            yield from data.judge(case, command)


def _by_redirections(case: Case, command: Command) -> Iterator[Hit]:
    written = [redirect.target for redirect in command.redirects if redirect.replaces or redirect.op == ">>"]
    if any(target != "/dev/null" for target in written):
        from hygiene.checks.destructive import files

        yield from files.judge_redirections(case, command)


def _by_rules(case: Case, command: Command, matched: list[Rule]) -> Iterator[Hit]:
    for rule in matched:
        if rule.id == "data.reset":
            from hygiene.checks.destructive import data

            if data.is_throw_away(case, command):
                continue
        yield Hit(rule.id)


def _by_git(case: Case, command: Command) -> Iterator[Hit]:
    """Judge a git command, and note it for the commands after it."""
    if _is_risky_git(command):
        from hygiene.checks.destructive import git

        yield from git.judge(case, command)
    elif command.name == "patch" and command.feeder:
        from hygiene.checks.destructive import git

        yield from git.judge_reversal(case, command)
    if command.name == "git":
        case.git_steps.append(command)


def _is_risky_git(command: Command) -> bool:
    return command.name == "git" and ("-c" in command.args or not _GIT_VERBS.isdisjoint(command.args))


def _families(command: Command) -> set[str]:
    """The families of rules whose wake phrases start with the command's name."""
    if command.name == "git":
        return {"files"} if {"init", "clone"} & set(command.args) else set()
    if "::" in command.name or command.name in _NOT_WAKING:
        return {"files"}
    return _by_program().get(command.name, set())


@cache
def _by_program() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for rule in rulebook.builtin():
        for phrase in rule.wake:
            found.setdefault(phrase.partition(" ")[0], set()).add(rule.id.partition(".")[0])
    return found


def _changes_settings(case: Case, command: Command) -> bool:
    words = [redirect.target for redirect in command.redirects if ">" in redirect.op]
    prints = command.name == "sed" and not any(arg.startswith("-i") for arg in command.args)
    if command.name not in _READERS and not prints:
        words += command.args[-1:] if command.name in ("cp", "copy-item") else command.args
    named = {command.path(word) for word in words if word.endswith("hygiene.toml")}
    if command.remote or not named:
        return False
    return paths.canonical(places.user_settings_file()) in named or case.line.home + "/.claude/hygiene.toml" in named


def _unparsed(case: Case, rules: tuple[Rule, ...]) -> Iterator[Found]:
    text = case.line.text
    if not known(text):  # its own private-use characters must not be taken for holes
        text = "".join(char if known(char) else "?" for char in text)
    for command in case.line.commands[:200]:
        if command.stdin and command.name in ("git", "gh", "cat"):  # prose, in which a verb does nothing
            text = text.replace(command.stdin.strip(), "")
    if rulebook.has_destructive_verb(text, rules):
        whole = Command(case.line, [text], case.cwd, "bash", excerpt(text, 200))
        yield whole, Hit("guard.unparsed", f"the line cannot be parsed ({case.line.problem})", decided=False)
