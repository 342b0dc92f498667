"""What the few predictable commands print."""

import posixpath
import re

from hygiene.shell.bash_words import unescape
from hygiene.shell.command import LIST, Command, known
from hygiene.shell.options import options, parameters
from hygiene.shell.syntax import MAX_LENGTH

_FOLDERS = {"userprofile": "", "documents": "/Documents", "desktop": "/Desktop", "pictures": "/Pictures"}


def printed(command: Command, temporary: str = "/tmp") -> str | None:
    name, args = command.name, command.args
    if command.dialect == "powershell" and (value := _cmdlet(command, temporary)) is not None:
        return value + "\n"
    if name == "echo":
        flags = ""
        while args and re.fullmatch(r"-[neE]+", args[0]):
            flags += args.pop(0)
        return (unescape(" ".join(args)) if "e" in flags else " ".join(args)) + ("" if "n" in flags else "\n")
    if name == "printf" and args and args[0] != "-v":
        return _printf(*(args[1:] if args[0] == "--" and args[1:] else args))
    if name == "tee" or (name == "cat" and args in ([], ["-"])):
        return command.stdin
    if name == "cat" and len(args) == 1:
        return command.file_text(args[0])
    if name == "pwd":
        return command.place + "\n" if command.place else None
    if name == "mktemp":
        return _mktemp(command, temporary) + "\n"
    if name in ("date", "uuidgen", "whoami", "hostname", "get-date", "new-guid", "get-random"):
        return command.line.hole("fresh", f"$({name})") + "\n"
    operands = [arg for arg in args if not arg.startswith("-")]
    if len(operands) != 1:
        return None
    if name == "which" or (name == "command" and "-v" in args):
        return operands[0] + "\n"
    if name in ("realpath", "cygpath") or (name == "readlink" and "-f" in args):
        return command.path(operands[0]) + "\n"
    if name in ("dirname", "basename") and known(path := operands[0].rstrip("/") or "/"):
        return (posixpath.dirname(path) or "." if name == "dirname" else posixpath.basename(path)) + "\n"
    return None


def _cmdlet(command: Command, temporary: str) -> str | None:
    name = command.name
    if name in ("write-output", "echo", "write"):
        return LIST.join(command.args)
    if name in ("get-location", "gl", "pwd"):
        return command.place or None
    if name.endswith("path]::gettemppath"):
        return temporary + "/"
    if name.endswith("::getfolderpath") and command.line.home:
        asked = command.text.lower()
        return next((command.line.home + below for key, below in _FOLDERS.items() if key in asked), None)
    if name.endswith(("::newguid", "::getrandomfilename")):
        return command.line.hole("fresh", name)
    if name == "new-temporaryfile" or name.endswith("::gettempfilename"):
        return f"{temporary}/{command.line.hole('fresh', 'tmpXXXX')}"
    if name in ("join-path", "resolve-path", "convert-path", "get-item", "gi", "new-item", "ni", "split-path"):
        given = parameters(command.args, "path literalpath childpath name itemtype type value")
        pieces = [*given.values("path", "literalpath"), *given.operands, *given.values("childpath", "name")]
        if name == "split-path":
            simple = len(pieces) == 1 and known(pieces[0]) and not given.has("leaf")
            return posixpath.dirname(command.path(pieces[0])) if simple else None
        return ("/" if name in ("join-path", "new-item", "ni") else LIST).join(pieces) or None
    return None


def _mktemp(command: Command, temporary: str) -> str:
    given = options(command.args, "-p --suffix")
    template = given.operands[0] if given.operands else "tmp."
    name = template.rstrip("X") + command.line.hole("fresh", "XXXXXX")
    if given.operands and not given.has("-t", "-p", "--tmpdir"):
        return command.path(name)
    return f"{command.path(given.value('-p', '--tmpdir') or temporary)}/{name}"


def _printf(template: str, *values: str) -> str | None:
    pieces = re.split(r"(%.)", unescape(template))
    slots = [piece for piece in pieces[1::2] if piece != "%%"]
    if not set(slots) <= {"%s", "%d", "%b"} or len(template) * len(values) > MAX_LENGTH:
        return None
    made, waiting = [], list(reversed(values))
    while True:
        for index, piece in enumerate(pieces):
            made.append(piece if index % 2 == 0 else "%" if piece == "%%" else waiting.pop() if waiting else "")
        if not (waiting and slots):
            return "".join(made)
