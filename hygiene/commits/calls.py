"""Finding the `git commit` commands in a shell call, by parsing it."""

import re
from typing import NamedTuple

from hygiene.model import Call
from hygiene.shell import Command, known, parse
from hygiene.shell.options import Options, git_call, options

_VALUED = (
    "-m --message -F --file -C --reuse-message -c --reedit-message -t --template --author --date --cleanup --fixup "
    "--squash --trailer --pathspec-from-file"
)
_NO_COMMIT = ("--short", "--porcelain", "--long", "-z", "--null", "-h", "--help")
_ALSO_COMMIT = frozenset({"am", "cherry-pick", "merge", "pull", "rebase", "revert"})
_EXCUSABLE = frozenset({"grep", "egrep", "fgrep", "rg", "diff", "test", "[", "find"})
_GIT, _COMMIT = re.compile("git", re.IGNORECASE), re.compile(r"commit(?![\w-])")


class Invocation(NamedTuple):
    folder: str | None  # None if the line does not show it; empty on another machine
    subject: str | None  # None if the line does not show it
    quiet: bool
    amend: bool
    proved_by_success: bool
    proved_by_failure: bool


class CommitCall(NamedTuple):
    invocations: tuple[Invocation, ...]
    verbs: frozenset[str]  # of the line's other git commands
    excusable: bool  # it ends in a command whose exit 1 the client passes off as success

    @property
    def quiet(self) -> bool:
        return any(invocation.quiet for invocation in self.invocations)

    @property
    def crowded(self) -> bool:
        """Whether something else on the line makes commits too."""
        return not self.verbs.isdisjoint(_ALSO_COMMIT)


def commit_call(call: Call) -> CommitCall | None:
    if not (_COMMIT.search(call.command) and _GIT.search(call.command)):
        return None
    invocations, verbs, excusable = [], set(), False
    for command in parse(call.command, call.dialect, call.cwd).commands:
        git = git_call(command)
        excusable = command.name in _EXCUSABLE or bool(git and git.verb in ("diff", "grep"))
        if git and git.verb != "commit":
            verbs.add(git.verb)
        elif git and not (given := options(git.args, valued=_VALUED)).has(*_NO_COMMIT, *_spellings("--dry-run", 4)):
            folder = "" if command.remote else git.folder or None
            flags = given.has("-q", *_spellings("--quiet", 3)), given.has(*_spellings("--amend", 4))
            proofs = command.proved_by_success, command.proved_by_failure
            invocations.append(Invocation(folder, _subject(command, given), *flags, *proofs))
    return CommitCall(tuple(invocations), frozenset(verbs), excusable) if invocations else None


def _spellings(option: str, shortest: int) -> list[str]:
    """Git takes any start of a long option that names it alone."""
    return [option[:length] for length in range(shortest, len(option) + 1)]


def _subject(command: Command, given: Options) -> str | None:
    """As git shows it: the message's first paragraph, on one line."""
    file = given.value("-F", "--file")
    message = next(iter(given.values("-m", "--message")), None)
    if message is None and file:
        message = command.stdin if file in ("-", "/dev/stdin") else command.file_text(file)
    if not message or given.has("--fixup", "--squash"):
        return None
    subject = " ".join(re.split(r"\n[ \t\r]*\n", message.strip(), maxsplit=1)[0].split())
    return subject if subject and known(subject) else None
