"""Commands that run other commands."""

import re
from typing import NamedTuple

from hygiene.model import Dialect
from hygiene.shell.command import LIST, Command, known
from hygiene.shell.options import Options, options, parameters


class Script(NamedTuple):
    """Text for another shell, which starts with the folder, variables and input of `host`."""

    host: Command
    text: str
    dialect: Dialect = "bash"
    arguments: tuple[str, ...] = ()  # from $0
    errexit: bool = False


class Unwrapped(NamedTuple):
    inner: list[Command | Script]
    exact: bool = True  # the inner command runs once, and its status is the wrapper's
    keep: bool = False  # the wrapper does work of its own


# The options that take a value, and the number of operands before the command.
_PREFIXES = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "gtimeout": ("-s -k --signal --kill-after", 1),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "time": ("-f -o", 0),
    "exec": ("-a", 0),
    "caffeinate": ("-t -w", 0),
    "taskset": ("", 1),
    "flock": ("-w -E --timeout", 1),
    "strace": ("-e -o -s -p", 0),
    "xvfb-run": ("-s -n", 0),
    "dotenv": ("-e -f -c -v", 0),
    "npx": ("-p --package -c --call", 0),
    "uvx": ("--from --with -p --python", 0),
    "wsl": ("-d -u --distribution --user --cd", 0),
    **dict.fromkeys(("nohup", "command", "builtin", "setsid", "busybox", "chronic", "unbuffer", "winpty"), ("", 0)),
    **dict.fromkeys(("rtk", "bunx", "pnpx", "cross-env", "call", "noglob", "gsudo", "shx", "pkexec"), ("", 0)),
}
# Programs whose subcommand runs what follows.
_RUNNERS = {
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "conda", "mamba", "micromamba"), ("run",)),
    **dict.fromkeys(("pixi", "rye", "doppler", "op", "railway", "infisical", "heroku"), ("run",)),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "mise"), ("exec", "dlx", "x")),
    **dict.fromkeys(("bundle", "direnv", "aws-vault", "asdf", "rbenv", "pyenv", "composer"), ("exec",)),
}
_RUNNER_VALUES = "-n -p -C -F -w -a --app --name --with --python --project --directory --package --filter --env-file"
_RUNNER_VALUES += " --group --extra --dir --prefix --workspace --cwd"
_CONTAINER_VALUES = (
    "-e -u -w -v -p -f -H -c -l -m --env --user --workdir --volume --publish --file --env-file --name --network --mount"
    " --project-name --project-directory --profile --context --host --entrypoint --platform --index --link --label"
)
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_ASSIGNMENT = r"[A-Za-z_]\w*="


def unwrap(command: Command) -> Unwrapped | None:
    name = command.name
    if name in _PREFIXES:
        return _prefix(command)
    if name in _RUNNERS:
        return _runner(command)
    if name in _SHELLS:
        return _shell(command)
    handler = _HANDLERS.get(name)
    return handler(command) if handler else None


def _with(command: Command, words: list[str], folder: str | None = None) -> Command:
    at = next((at for at, word in enumerate(words) if not re.match(_ASSIGNMENT, word)), len(words))
    inner = command.inner(words[at:])
    inner.env.update(word.partition("=")[::2] for word in words[:at])
    if folder:
        inner.place = command.path(folder)
    return inner


def _elsewhere(command: Command, where: str, folder: str | None) -> Command:
    host = command.inner(command.words)
    host.name, host.via = command.name, command.via
    host.remote, host.place, host.env = command.show(where), folder or command.line.hole("opaque", "."), {}
    host.stranded, host.redirects = None, []
    return host


def _script(command: Command, text: str, dialect: Dialect = "bash", exact: bool = True) -> Unwrapped:
    return Unwrapped([Script(command, text, dialect)], exact)


def _prefix(command: Command) -> Unwrapped | None:
    valued, skipped = _PREFIXES[command.name]
    given = options(command.args, valued, stop_at_operand=True)
    words = given.operands[skipped:]
    if given.has("--help", "--version") or (command.name in ("command", "sudo") and given.has("-v", "-V", "-l")):
        return None
    if text := given.value("-S", "--split-string", "--call") or (command.name == "npx" and given.value("-c")):
        return _script(command, " ".join([text, *words]))
    if command.name == "flock" and words[:1] == ["-c"]:
        return _script(command, " ".join(words[1:]))
    if words and (command.name, words[0]) in (("rtk", "proxy"), ("dotenv", "run"), ("env", "-")):
        words = words[1:]
    words = words[1:] if words[:1] == ["--"] else words
    if words and command.name in ("npx", "bunx", "pnpx", "uvx"):
        words[0] = re.sub(r"(?<=.)@[^/]*$", "", words[0])
    folder = given.value("--chdir", "--cd", "-C" if command.name == "env" else "-D")
    return Unwrapped([_with(command, words, folder)]) if words else None


def _runner(command: Command) -> Unwrapped | None:
    outer = options(command.args, _RUNNER_VALUES, stop_at_operand=True)
    if outer.operands[:1] in (["rimraf"], ["del-cli"], ["shx"]):  # yarn and pnpm run a tool by its bare name
        return Unwrapped([_with(command, outer.operands)])
    if not outer.operands or outer.operands[0] not in _RUNNERS[command.name]:
        return _interpreter(command) if command.name == "bun" else None
    given = options(outer.operands[1:], _RUNNER_VALUES, stop_at_operand=True)
    words = given.operands[command.name in ("direnv", "aws-vault") :]
    if command.name in ("mise", "aws-vault") and "--" in words:
        words = words[words.index("--") + 1 :]
    if not words:
        return None
    words[0] = re.sub(r"(?<=.)@[^/]*$", "", words[0])
    folder = given.value("--directory") or outer.value("-C", "--dir", "--directory", "--cwd")
    host = _elsewhere(command, "heroku", None) if command.name == "heroku" else command
    return Unwrapped([_with(host, words, folder)])


def _shell(command: Command) -> Unwrapped | None:
    given = options(command.args, "-o -O --rcfile", stop_at_operand=True)
    if given.has("-n", "--version", "--help"):
        return None
    if given.has("-c") and given.operands:
        return Unwrapped([Script(command, given.operands[0], "bash", tuple(given.operands[1:]), given.has("-e"))])
    if given.operands and not given.has("-s") and given.operands[0] not in ("-", "/dev/stdin"):
        text = command.file_text(given.operands[0])
        return Unwrapped([Script(command, text, "bash", tuple(given.operands), given.has("-e"))]) if text else None
    return _from_stdin(command, "bash", ("sh", *given.operands))


def _from_stdin(command: Command, dialect: Dialect, arguments: tuple[str, ...] = ()) -> Unwrapped | None:
    text, host = command.stdin, _with(command, command.words)
    host.stdin, host.feeder, host.via = None, None, command.via
    return Unwrapped([Script(host, text, dialect, arguments)]) if text else None


def _su(command: Command) -> Unwrapped | None:
    given = options(command.args, "-c --command -s -u -g")
    if text := given.value("-c", "--command"):
        return _script(command, text)
    return Unwrapped([_with(command, given.after_dashes)]) if given.after_dashes else _from_stdin(command, "bash")


def _powershell(command: Command) -> Unwrapped | None:
    for at, arg in enumerate(args := command.args):
        flag = arg.lower().lstrip("-/") if arg[:1] in "-/" else ""
        if flag and "command".startswith(flag) and args[at + 1 :] != ["-"]:
            return _script(command, " ".join(args[at + 1 :]), "powershell")
        if flag and "file".startswith(flag):
            text = command.file_text(args[at + 1]) if args[at + 1 :] else None
            return _script(command, text, "powershell") if text else None
        if flag in ("e", "ec", "enc", "encodedcommand") and args[at + 1 :]:
            import binascii

            try:
                return _script(command, binascii.a2b_base64(args[at + 1]).decode("utf-16-le"), "powershell")
            except ValueError:
                return None
        if not flag and " " in arg:
            return _script(command, " ".join(args[at:]), "powershell")
    return _from_stdin(command, "powershell")


def _cmd(command: Command) -> Unwrapped | None:
    for at, arg in enumerate(command.args):
        if arg.lower() in ("/c", "//c", "/k", "//k"):
            words = [re.sub(r"^//(?=\w$)", "/", word) for word in command.args[at + 1 :]]
            quoted = [f'"{word}"' if " " in word and words[1:] else word for word in words]
            return _script(command, " ".join(quoted), "cmd")
    return None


def _ssh(command: Command) -> Unwrapped | None:
    valued = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
    given = options(command.args, valued, stop_at_operand=True)
    if not given.operands:
        return None
    host = _elsewhere(command, given.operands[0], None)
    words = options(given.operands[1:], valued, stop_at_operand=True).operands
    return _script(host, " ".join(words)) if words else _from_stdin(host, "bash")


def _container(command: Command) -> Unwrapped | None:
    words = command.args
    for _ in range(2):
        words = options(words, _CONTAINER_VALUES, stop_at_operand=True).operands
        if words[:1] in (["compose"], ["container"]):
            words = words[1:]
    if words[:1] not in (["exec"], ["run"]):
        return None
    given = options(words[1:], _CONTAINER_VALUES, stop_at_operand=True)
    if len(given.operands) < 2:
        return None
    for outside, _, rest in (mount.partition(":") for mount in given.values("-v", "--volume")):
        inside = rest.partition(":")[0].rstrip("/") + "/"
        if (
            given.operands[1] == "rm"
            and "/" in outside
            and any((w + "/").startswith(inside) for w in given.operands[2:])
        ):
            return Unwrapped([_with(command, [word.replace(inside[:-1], outside, 1) for word in given.operands[1:]])])
    host = _elsewhere(command, given.operands[0], given.value("-w", "--workdir"))
    if (
        words[0] == "run"
        and "compose" not in command.text
        and not given.has("-v", "--volume", "--mount", "--volumes-from", "--privileged")
    ):
        host.via += ("throw-away",)
    inner = _with(host, given.operands[2:] if given.operands[1] == "--" else given.operands[1:])
    return Unwrapped([inner], exact=not given.has("-d", "--detach"))


def _kubectl(command: Command) -> Unwrapped | None:
    given = options(command.args, "-n -c --namespace --context --container --kubeconfig")
    if given.operands[:1] not in (["exec"], ["run"]) or not given.after_dashes:
        return None
    return Unwrapped([_with(_elsewhere(command, given.operands[1], None), given.after_dashes)])


def _items(command: Command, given: Options) -> list[str]:
    if command.stdin is None or given.has("-a", "--arg-file"):
        return [command.line.hole("output", "{}", None if given.has("-a", "--arg-file") else command.feeder)]
    lines = given.has("-I", "-i", "-0", "-d", "--null")
    return [item for item in re.split(r"[\n\0\x1f]" if lines else r"[\s\x1f]", command.stdin) if item]


def _xargs(command: Command) -> Unwrapped | None:
    valued = "-I -J -n -P -L -d -E -s -a -j --max-args --max-procs --delimiter --arg-file --jobs"
    given = options(command.args, valued, stop_at_operand=True)
    words, items = given.operands, _items(command, given)
    if ":::" in words:
        words, items = words[: words.index(":::")], words[words.index(":::") + 1 :]
    if not words:
        return None
    mark = given.value("-I", "-J", "--replace") or ("{}" if "{}" in " ".join(words) else "")
    runs = [[word.replace(mark, item) for word in words] for item in items] if mark else [words + items]
    inner = [_with(command, run) for run in runs]
    for one in inner:
        one.stdin, one.feeder = None, None
    if command.name == "parallel":
        return Unwrapped([Script(one, " ".join(one.words)) for one in inner], exact=False)
    return Unwrapped([*inner], exact=False)


def _find(command: Command) -> Unwrapped | None:
    inner: list[Command | Script] = []
    words, at = command.words, 0
    starts = ("-x", "-X", "--exec", "--exec-batch") if command.name != "find" else ("-exec", "-execdir", "-ok")
    while at < len(words):
        if words[at] in starts:
            end = next((end for end in range(at, len(words)) if words[end] in (";", "+")), len(words))
            source = command.inner([*words[:at], "-print"] if command.name == "find" else words[:at])
            item = command.line.hole("output", "{}", source)
            run = words[at + 1 : end]
            run += [] if command.name == "find" or "{}" in run else ["{}"]
            inner.append(_with(command, [word.replace("{}", item) for word in run]))
            at = end
        at += 1
        if len(inner) > 20:
            break
    return Unwrapped(inner, exact=False, keep=True) if inner else None


def _watch(command: Command) -> Unwrapped | None:
    return _script(command, " ".join(options(command.args, "-n --interval", True).operands), exact=False)


def _start_process(command: Command) -> Unwrapped | None:
    given = parameters(command.args, "filepath argumentlist args workingdirectory verb windowstyle")
    words = [*given.values("filepath"), *given.operands, *given.values("argumentlist", "args")]
    text = " ".join(words).replace(LIST, " ")
    return _script(command, text, "cmd", exact=False) if words and known(words[0]) else None


def _interpreter(command: Command) -> Unwrapped | None:
    from hygiene.shell.scripts import calls

    inner = [Script(command, call) if isinstance(call, str) else command.inner(call) for call in calls(command)]
    return Unwrapped(inner, exact=False, keep=True) if inner else None


_HANDLERS = {
    **dict.fromkeys(("su", "runuser"), _su),
    **dict.fromkeys(("pwsh", "powershell"), _powershell),
    **dict.fromkeys(("docker", "podman", "nerdctl", "docker-compose", "podman-compose"), _container),
    **dict.fromkeys(("kubectl", "oc"), _kubectl),
    **dict.fromkeys(("xargs", "parallel"), _xargs),
    **dict.fromkeys(("find", "fd", "fdfind"), _find),
    **dict.fromkeys(("python", "py", "python2", "python3", *(f"python3.{n}" for n in range(6, 20))), _interpreter),
    **dict.fromkeys(("node", "nodejs", "tsx", "perl", "ruby"), _interpreter),
    "cmd": _cmd,
    "ssh": _ssh,
    "watch": _watch,
    "start-process": _start_process,
}
