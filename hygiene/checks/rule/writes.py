"""The files that a call changes: by a tool, or plainly by a shell command. What a script does is not seen."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from hygiene.model import Call
from hygiene.shell import Command, known
from hygiene.shell.options import git_call, options, parameters
from hygiene.shell.outputs import printed

How = Literal["part", "whole", "no text", "tree"]  # a tree is removed or moved away, with all that is in it

_VALUED = {
    **dict.fromkeys(("cp", "mv"), "-t --target-directory -S --suffix"),
    "touch": "-t -d --date -r --reference",
    "truncate": "-s --size -r --reference",
}


class Write(NamedTuple):
    path: str
    how: How
    new: str | None = None  # the text that is written; None if it is not shown
    old: str = ""  # the text that a part replaces


def by_tool(call: Call) -> list[Write]:
    shown = [Write(edit.path, "whole" if edit.whole else "part", edit.new, edit.old) for edit in call.edits]
    return shown + [Write(path, "part") for path in call.paths if all(write.path != path for write in shown)]


def by_command(command: Command) -> Iterator[Write]:
    if command.remote:
        return
    for word, how, text in _targets(command):
        path = command.path(word)
        if word and known(path) and not path.startswith("/dev/"):
            yield Write(path, how, text)


def removes(command: Command) -> bool:
    git = git_call(command)
    return (git.verb if git else command.name) in ("rm", "remove-item", "del")


def may_do_nothing(command: Command) -> bool:
    """`rm -f` is how one removes what may not be there."""
    return command.name == "rm" and options(command.args).has("-f", "--force")


def restored(command: Command) -> list[str]:
    """The files that git puts back as they were."""
    git = git_call(command)
    if git is None or git.verb not in ("restore", "checkout") or git.place != command.place:
        return []
    given = options(git.args, "-s --source")
    if given.has("-S", "--staged") and not given.has("-W", "--worktree"):
        return []
    return [command.path(word) for word in given.operands]


Target = tuple[str, How, str | None]


def _targets(command: Command) -> Iterator[Target]:
    for redirect in command.redirects:
        if redirect.replaces or redirect.op in (">>", "&>>"):
            text = printed(command) if redirect.fd in ("", "1") else None
            yield redirect.target, "whole" if redirect.replaces else "part", text
    git = git_call(command)
    if git and git.verb in ("rm", "mv") and git.place == command.place and "--cached" not in git.args:
        yield from _WRITERS[git.verb](command.inner([git.verb, *git.args]))
    elif command.name in _WRITERS:
        yield from _WRITERS[command.name](command)


def _sed(command: Command) -> Iterator[Target]:
    given = options([arg for arg in command.args if arg], "-e -f --expression --file")  # BSD's `-i ''`
    if given.has("-i", "--in-place"):
        has_script = given.has("-e", "-f", "--expression", "--file")
        for word in given.operands if has_script else given.operands[1:]:
            yield word, "part", None


def _perl(command: Command) -> Iterator[Target]:
    given = options(command.args, "-e -E")
    if given.has("-i") and given.has("-e", "-E"):
        for word in given.operands:
            yield word, "part", None


def _tee(command: Command) -> Iterator[Target]:
    given = options(command.args)
    for word in given.operands:
        yield word, "part" if given.has("-a", "--append") else "whole", command.stdin


def _operands(command: Command) -> list[str]:
    """Those of a Unix program, a cmdlet or its alias, or a command of cmd."""
    if command.dialect == "powershell":
        given = parameters(command.args, "path literalpath filepath destination value itemtype encoding filter")
        return [*given.values("path", "literalpath", "filepath"), *given.operands, *given.values("destination")]
    if command.dialect == "cmd":
        return [word for word in command.args if not re.fullmatch(r"/\w(:.*)?", word)]
    given = options(command.args, _VALUED.get(command.name, ""))
    folders = given.values("-t", "--target-directory") if command.name in ("cp", "mv") else []
    return [*given.operands, *(f"{folder}/" for folder in folders)]


def _each_operand(command: Command) -> Iterator[Target]:
    for word in _operands(command):
        yield word, "no text", None


def _remove(command: Command) -> Iterator[Target]:
    if command.dialect == "bash":
        is_recursive = options(command.args).has("-r", "-R", "--recursive")
    else:
        is_recursive = any(arg.lower().startswith("-r") or arg.lower() == "/s" for arg in command.args)
    for word in _operands(command):
        yield word, "tree" if is_recursive else "no text", None


def _copy(command: Command) -> Iterator[Target]:
    *sources, destination = _operands(command) or [""]
    is_folder = len(sources) > 1 or destination.endswith(("/", "\\")) or posixpath.basename(destination) in (".", "..")
    for source in sources:
        name = posixpath.basename(source.replace("\\", "/").rstrip("/"))
        yield f"{destination}/{name}" if is_folder else destination, "no text", None


def _move(command: Command) -> Iterator[Target]:
    yield from _copy(command)
    for source in _operands(command)[:-1]:
        yield source, "tree", None


def _cmdlet_content(command: Command) -> Iterator[Target]:
    given = parameters(command.args, "path literalpath filepath value encoding")
    named = given.values("path", "literalpath", "filepath")
    words = [*named, *given.operands, *given.values("value")]
    appends = command.name == "add-content" or given.has("append")
    text = "\n".join(words[1:]) if words[1:] and command.name != "out-file" else command.stdin
    if words:
        yield words[0], "part" if appends else "whole", text


_WRITERS: dict[str, Callable[[Command], Iterator[Target]]] = {
    "sed": _sed,
    "perl": _perl,
    "tee": _tee,
    **dict.fromkeys(("touch", "truncate", "new-item"), _each_operand),
    **dict.fromkeys(("rm", "remove-item", "del", "rd", "rmdir"), _remove),
    **dict.fromkeys(("cp", "copy-item", "copy"), _copy),
    **dict.fromkeys(("mv", "move-item", "move"), _move),
    **dict.fromkeys(("set-content", "add-content", "out-file"), _cmdlet_content),
}
