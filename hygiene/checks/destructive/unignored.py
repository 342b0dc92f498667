"""The ignored files that the line's earlier steps leave untracked, by taking away the rule that ignores them."""

from hygiene import paths
from hygiene.checks.destructive.case import within
from hygiene.checks.destructive.git_call import GitCase
from hygiene.checks.destructive.tree import Tree, stash_action, steps
from hygiene.shell import Command, known
from hygiene.shell.options import GitCall, Options

_REMOVERS = ("rm", "unlink", "mv", "truncate", "remove-item", "ri", "del", "move-item", "clear-content", "set-content")


def exposed(call: GitCase, state: Tree) -> list[str]:
    """The entries that git ignores now, and will not by the time that the command runs."""
    ignored = [path for path, code in state.codes.items() if code == "!!"]
    if not (ignored and call.command.index):
        return []
    question = "".join(f"./{paths.relative(path, call.root)}\0" for path in ignored)
    fields = call.history.ask("check-ignore", "-v", "-z", "--stdin", stdin=question, may_fail=True).split("\0")
    rules_then = {source: _text_then(call, source) for source in set(fields[:-1:4])}
    found = []
    for source, pattern, name in zip(fields[::4], fields[2::4], fields[3::4], strict=False):
        text = rules_then[source]
        if text is not None and pattern not in map(str.strip, text.splitlines()):
            found.append(call.root + name[1:])
    return found


def _text_then(call: GitCase, source: str) -> str | None:
    """What a file of ignore rules will hold: "" if that is not known, and None if the line leaves it alone."""
    path = paths.canonical(source, call.root)
    by_git = {step.index: (git, given) for step, git, given in steps(call.case, call.root)}
    call.case.spend(call.command.index)
    text = None
    for step in call.case.line.commands[: call.command.index]:
        git = by_git.get(step.index)
        after = _after_git(call, *git, path) if git else _after_shell(call, step, path)
        if after is not None:
            text = after
    return text


def _after_shell(call: GitCase, step: Command, path: str) -> str | None:
    def is_named(words: list[str]) -> bool:
        return any(known(word) and call.case.workspace.real(step.path(word)) == path for word in words)

    if is_named([redirect.target for redirect in step.redirects if redirect.replaces]):
        return call.case.line.files.get(path, "")
    edits = step.name == "sed" and any(arg.startswith("-i") for arg in step.args)
    if step.name in (*_REMOVERS, "tee") or edits:
        return "" if is_named(step.args) and "-a" not in step.args else None
    return "" if step.name in ("cp", "copy-item") and is_named(step.args[-1:]) else None


def _after_git(call: GitCase, git: GitCall, given: Options, path: str) -> str | None:
    name = paths.relative(path, call.root)
    if name is None or name.startswith(".git/"):
        return None
    if git.verb == "switch" and given.has("--orphan"):
        return ""
    is_covered = any(within(path, paths.canonical(word.removesuffix("*"), git.place)) for word in given.operands)
    if git.verb == "rm":
        return "" if is_covered and not given.has("--cached") else None
    revision = _revision_taken(call, git, given, is_covered)
    if not revision:
        return None
    is_tracked = bool(call.history.ask("ls-files", "--", f":(literal){name}"))
    if not is_tracked:
        return "" if git.verb == "stash" and given.has("-u", "--include-untracked") else None
    return call.history.ask("cat-file", "blob", f"{revision}:{name}", may_fail=True)


def _revision_taken(call: GitCase, git: GitCall, given: Options, is_covered: bool) -> str:
    """The revision from which a step takes the file of rules; "" if it does not."""
    words = given.operands
    if git.verb == "stash":
        return "HEAD" if stash_action(given) == ("push", []) else ""
    if git.verb not in ("checkout", "switch", "restore") and not (git.verb == "reset" and given.has("--hard")):
        return ""
    if given.has("-b", "-B", "-c", "-C", "--orphan"):
        words = words[1:]  # the first is the new branch
    revision = call.history.ask("rev-parse", "-q", "--verify", words[0], may_fail=True).strip() if words else ""
    if is_covered or (revision and len(words) == 1):
        return revision or "HEAD"
    return "HEAD" if git.verb == "reset" else ""
