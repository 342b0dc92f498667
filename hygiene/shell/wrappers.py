"""Commands that run other commands."""

import re
from itertools import dropwhile

from hygiene.shell import remote
from hygiene.shell.command import LIST, Command, known
from hygiene.shell.inner import Script, Unwrapped, as_script, elsewhere, from_stdin, wrapped
from hygiene.shell.options import Options, git_call, options, parameters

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
    "sshpass": ("-p -f -d -P", 0),
    "chroot": ("--userspec", 1),
    "env-cmd": ("-f -e --file --environments", 0),
    "wsl": ("-d -u --distribution --user --cd", 0),
    **dict.fromkeys(("nohup", "command", "builtin", "setsid", "busybox", "chronic", "unbuffer", "winpty"), ("", 0)),
    **dict.fromkeys(("rtk", "bunx", "pnpx", "cross-env", "call", "noglob", "gsudo", "shx", "pkexec"), ("", 0)),
    **dict.fromkeys(("microk8s", "k3s", "k0s", "corepack"), ("", 0)),
}
# Programs whose subcommand runs what follows.
_RUNNERS = {
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "conda", "mamba", "micromamba"), ("run",)),
    **dict.fromkeys(("pixi", "devbox", "rye", "doppler", "op", "railway", "infisical", "heroku"), ("run",)),
    "dotenvx": ("run",),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "mise"), ("exec", "dlx", "x")),
    **dict.fromkeys(("bundle", "direnv", "aws-vault", "asdf", "rbenv", "pyenv", "composer"), ("exec",)),
}
_RUNNER_VALUES = "-n -p -C -F -w -a --app --name --with --python --project --directory --package --filter --env-file"
_RUNNER_VALUES += " --group --extra --dir --prefix --workspace --cwd"
_SCRIPTED = ("prisma", "typeorm", "knex", "sequelize", "drizzle-kit", "supabase", "cdk", "wrangler", "rimraf")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")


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


def _prefix(command: Command) -> Unwrapped | None:
    valued, skipped = _PREFIXES[command.name]
    given = options(command.args, valued, stop_at_operand=True)
    words = given.operands[skipped:]
    if given.has("--help", "--version", "--unregister") or (
        command.name in ("command", "sudo") and given.has("-v", "-V", "-l")
    ):
        return None
    if text := given.value("-S", "--split-string", "--call") or (command.name == "npx" and given.value("-c")):
        return as_script(command, " ".join([text, *words]))
    if command.name == "flock" and words[:1] == ["-c"]:
        return as_script(command, " ".join(words[1:]))
    if words and (command.name, words[0]) in (("rtk", "proxy"), ("dotenv", "run"), ("env", "-")):
        words = words[1:]
    words = words[1:] if words[:1] == ["--"] else words
    if words and command.name in ("npx", "bunx", "pnpx", "uvx"):
        words[0] = _without_version(words[0])
    if not words and command.name == "sudo" and given.has("-s", "-i"):
        return from_stdin(command, "bash")
    folder = given.value("--chdir", "--cd", "-C" if command.name == "env" else "-D")
    return Unwrapped([wrapped(command, words, folder)]) if words else None


def _without_version(package: str) -> str:
    return re.sub(r"(?<=.)@[^/]*$", "", package)


def _runner(command: Command) -> Unwrapped | None:
    outer = options(command.args, _RUNNER_VALUES, stop_at_operand=True)
    if outer.operands[:1] in (["rimraf"], ["del-cli"], ["shx"]):  # yarn and pnpm run a tool by its bare name
        return Unwrapped([wrapped(command, outer.operands)])
    if command.name in ("npm", "pnpm", "yarn") and outer.operands[:1] == ["run"] and outer.operands[2:]:
        # A script that is given arguments is usually named after the tool that it runs.
        tool = wrapped(command, [word for word in outer.operands[1:] if word != "--"])
        return Unwrapped([tool], exact=False, keep=True) if tool.name in _SCRIPTED else None
    if not outer.operands or outer.operands[0] not in _RUNNERS[command.name]:
        return _interpreter(command) if command.name == "bun" else None
    given = options(outer.operands[1:], _RUNNER_VALUES, stop_at_operand=True)
    words = given.operands[1:] if command.name in ("direnv", "aws-vault") else given.operands  # a folder or profile
    if command.name in ("mise", "aws-vault") and "--" in words:
        words = words[words.index("--") + 1 :]
    if not words:
        return None
    words[0] = _without_version(words[0])
    folder = given.value("--directory") or outer.value("-C", "--dir", "--directory", "--cwd")
    host = elsewhere(command, "heroku", None) if command.name == "heroku" else command
    return Unwrapped([wrapped(host, words, folder)])


def _shell(command: Command) -> Unwrapped | None:
    given = options(command.args, "-o -O --rcfile", stop_at_operand=True)
    if given.has("-n", "--version", "--help"):
        return None
    if given.has("-c") and given.operands:
        return Unwrapped([Script(command, given.operands[0], "bash", tuple(given.operands[1:]), given.has("-e"))])
    if given.operands and not given.has("-s") and given.operands[0] not in ("-", "/dev/stdin"):
        text = command.file_text(given.operands[0])
        return Unwrapped([Script(command, text, "bash", tuple(given.operands), given.has("-e"))]) if text else None
    return from_stdin(command, "bash", ("sh", *given.operands))


def _su(command: Command) -> Unwrapped | None:
    given = options(command.args, "-c --command -s -u -g")
    if text := given.value("-c", "--command"):
        return as_script(command, text)
    return Unwrapped([wrapped(command, given.after_dashes)]) if given.after_dashes else from_stdin(command, "bash")


def _powershell(command: Command) -> Unwrapped | None:
    for at, arg in enumerate(args := command.args):
        flag = arg.lower().lstrip("-/") if arg[:1] in "-/" else ""
        if flag and "command".startswith(flag) and args[at + 1 :] != ["-"]:
            return as_script(command, " ".join(args[at + 1 :]), "powershell")
        if flag and "file".startswith(flag):
            text = command.file_text(args[at + 1]) if args[at + 1 :] else None
            return as_script(command, text, "powershell") if text else None
        if flag in ("e", "ec", "enc", "encodedcommand") and args[at + 1 :]:
            import binascii

            try:
                return as_script(command, binascii.a2b_base64(args[at + 1]).decode("utf-16-le"), "powershell")
            except ValueError:
                return None
        if not flag and " " in arg:
            return as_script(command, " ".join(args[at:]), "powershell")
    return from_stdin(command, "powershell")


def _cmd(command: Command) -> Unwrapped | None:
    for at, arg in enumerate(command.args):
        if switch := re.match(r"(?i)//?[ck](?:$|(?=\w+ ))", arg):
            rest = [*filter(None, [arg[switch.end() :]]), *command.args[at + 1 :]]
            words = [re.sub(r"^//(?=\w$)", "/", word) for word in rest]
            quoted = [f'"{word}"' if " " in word and words[1:] else word for word in words]
            return as_script(command, " ".join(quoted), "cmd")
    return None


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
    inner = [wrapped(command, run) for run in runs]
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
            inner.append(wrapped(command, [word.replace("{}", item) for word in run]))
            at = end
        at += 1
        if len(inner) > 20:
            break
    return Unwrapped(inner, exact=False, keep=True) if inner else None


def _nix(command: Command) -> Unwrapped | None:
    for at, arg in enumerate(args := command.args):
        if arg in ("-c", "--command", "--run") and (rest := args[at + 1 :]):
            return as_script(command, rest[0]) if command.name == "nix-shell" else Unwrapped([wrapped(command, rest)])
    return None


def _watch(command: Command) -> Unwrapped | None:
    return as_script(command, " ".join(options(command.args, "-n --interval", True).operands), exact=False)


def _quoted_lines(command: Command) -> Unwrapped | None:
    """Programs that are handed whole lines to run."""
    lines = [arg for arg in command.args if " " in arg and not arg.startswith("-")]
    if command.name == "tmux" and not {"new", "new-session", "new-window", "send-keys", "send"} & set(command.args):
        return None
    return Unwrapped([Script(command, line) for line in lines], exact=False) if lines else None


def _minikube(command: Command) -> Unwrapped | None:
    words = [word for word in command.args if word != "--"]
    return Unwrapped([wrapped(command, words)]) if words[:1] == ["kubectl"] else None


def _start(command: Command) -> Unwrapped | None:
    if command.dialect == "powershell":
        return _start_process(command)
    words = list(dropwhile(lambda word: re.fullmatch(r"/\w+|", word), command.args))
    return Unwrapped([wrapped(command, words)], exact=False) if words and command.dialect == "cmd" else None


def _git(command: Command) -> Unwrapped | None:
    """`git submodule foreach`. Its line runs in a folder that stands for each submodule."""
    call = git_call(command) if "foreach" in command.words else None
    if not call or call.verb != "submodule" or "foreach" not in call.args:
        return None
    words = options(call.args[call.args.index("foreach") + 1 :], stop_at_operand=True).operands
    host = command.inner(command.words)
    host.place = command.line.hole("output", "each submodule", command)
    return Unwrapped([Script(host, words[0]) if len(words) == 1 else wrapped(host, words)], exact=False, keep=True)


def _start_process(command: Command) -> Unwrapped | None:
    given = parameters(command.args, "filepath argumentlist args workingdirectory verb windowstyle")
    words = [*given.values("filepath"), *given.operands, *given.values("argumentlist", "args")]
    text = " ".join(words).replace(LIST, " ")
    return as_script(command, text, "cmd", exact=False) if words and known(words[0]) else None


def _interpreter(command: Command) -> Unwrapped | None:
    from hygiene.shell.scripts import calls

    inner: list[Command | Script] = []
    for call, folder in calls(command):
        host = command.inner(command.words if isinstance(call, str) else call)
        host.place = command.place if folder == "." else command.path(folder)
        inner.append(Script(host, call) if isinstance(call, str) else host)
    return Unwrapped(inner, exact=False, keep=True) if inner else None


_HANDLERS = {
    **dict.fromkeys(("su", "runuser"), _su),
    **dict.fromkeys(("pwsh", "powershell"), _powershell),
    **dict.fromkeys(("docker", "podman", "nerdctl", "docker-compose", "podman-compose"), remote.container),
    **dict.fromkeys(("kubectl", "oc"), remote.kubectl),
    **dict.fromkeys(("xargs", "parallel"), _xargs),
    **dict.fromkeys(("find", "fd", "fdfind"), _find),
    **dict.fromkeys(("python", "py", "python2", "python3", *(f"python3.{n}" for n in range(6, 20))), _interpreter),
    **dict.fromkeys(("node", "nodejs", "tsx", "deno", "perl", "ruby", "php"), _interpreter),
    **dict.fromkeys(("rails", "manage.py", "django-admin"), _interpreter),
    **dict.fromkeys(("script", "tmux", "concurrently"), _quoted_lines),
    **dict.fromkeys(("gcloud", "fly", "flyctl", "vagrant"), remote.hosted_ssh),
    **dict.fromkeys(("nix", "nix-shell"), _nix),
    "cmd": _cmd,
    "git": _git,
    "minikube": _minikube,
    "start": _start,
    "ssh": remote.ssh,
    "watch": _watch,
    "start-process": _start_process,
}
