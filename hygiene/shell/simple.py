"""Following one simple command: expand it, take off its wrappers, and note what it changes."""

from hygiene.shell import builtins, grammars, syntax
from hygiene.shell.command import LIST, POWERSHELL_HOME, Command, Redirect, program
from hygiene.shell.expand import Expander
from hygiene.shell.inner import Script, Unwrapped
from hygiene.shell.outputs import printed
from hygiene.shell.scope import Scope
from hygiene.shell.status import NEVER, UNKNOWN, Status
from hygiene.shell.syntax import DECLARERS, MAX_STEPS, Node, TooBig
from hygiene.shell.wrappers import unwrap

# `Runner.depth` counts in thirds of a level of nesting: a block adds one, a substitution two, and an inner shell three.
_LEVEL = 3
_OWN_SHELL = ("$SHELL", "${SHELL}", "$BASH", "${BASH}", "$0")
_ALIASES = frozenset(
    ("rm", "ri", "del", "erase", "rd", "rmdir", "ls", "dir", "gci", "gi", "echo", "mv", "cp", "select")
)


class Runner(Expander):
    depth = steps = 0
    last_substitution = UNKNOWN
    inherited: tuple[str, ...] = ()  # the variables that the line found set

    def run(self, node: Node, scope: Scope) -> Status:
        raise NotImplementedError

    def step(self, scope: Scope) -> None:
        self.steps += 1
        self.spend(len(scope.variables))
        if self.steps > MAX_STEPS:
            raise TooBig(f"it runs more than {MAX_STEPS:,} commands")

    def script(self, text: str, scope: Scope) -> Status:
        self.spend(len(text))
        tree, problem = grammars.read(text, scope.dialect, self.depth // _LEVEL)
        self.line.problem = self.line.problem or problem
        return self.run(tree, scope)

    def finish(self, status: Status, shell: Scope) -> Status:
        """The status of a shell that has run to its end."""
        return Status((status.proves | shell.succeeded) & shell.early_exits, status.follows)

    def start(self, words: list[str], text: str, scope: Scope) -> Command:
        command = Command(self.line, words, scope.place, scope.dialect, text)
        command.stdin, command.feeder, command.piped = scope.stdin, scope.feeder, scope.piped
        command.remote, command.via, command.stranded = scope.remote, scope.via, scope.stranded
        if scope.exported:
            command.env = {name: scope.variables[name] for name in scope.exported if name in scope.variables}
        command.redirects += scope.redirects
        return command

    def emit(self, command: Command, scope: Scope) -> Status:
        command.index = len(self.line.commands)
        command.after_run, command.after_success = scope.ran, scope.succeeded
        self.line.commands.append(command)
        itself = 1 << command.index
        scope.ran |= itself
        return Status(itself, itself, certain=command.name in ("echo", "true", ":") and not command.redirects)

    def simple(self, node: syntax.Simple, scope: Scope) -> Status:
        self.step(scope)
        self.last_substitution = UNKNOWN
        words = self.fields(node.words, scope)
        if node.expression or (words and words[0] in ("[", "test", "Test-Path")):
            self._tested(words if scope.dialect == "bash" or not scope.piped else [], scope)
        if node.expression:
            if scope.dialect == "bash":
                return UNKNOWN
            words = ["Write-Output", self._expression(words, node.text)]
        elif scope.dialect == "powershell" and words and "-" not in program(words[0]) and words[0] not in _ALIASES:
            words = _native(words, node.text)
        command = self.start(words, node.text, scope)
        if node.assignments:
            self._assign(node, command, scope)
        if node.redirections:
            self.redirect(command, node.redirections, scope)
        elif not words:
            return Status(self.last_substitution.proves)
        return self.dispatch(command, scope)

    def _assign(self, node: syntax.Simple, command: Command, scope: Scope) -> None:
        for name, value, appends in node.assignments:
            text = LIST.join(self.fields(value, scope)) if name.endswith("[@]") else self.text(value[0], scope)
            glue = LIST if name.endswith("[@]") or scope.dialect == "powershell" else ""
            name = name.removesuffix("[@]")
            text = scope.variables[name] + glue + text if appends and name in scope.variables else text
            self.spend(len(text))
            if name == POWERSHELL_HOME:
                continue  # the assignment fails, and the line goes on with the real home
            if command.words and command.name not in DECLARERS:
                command.env[name] = text
            else:
                scope.variables[name] = text
                if command.name == "export" or node.text.lower().startswith(("$env:", "set ")):
                    scope.exported |= {name}

    def _tested(self, words: list[str], scope: Scope) -> None:
        """A line that tests a variable has thought of its being empty."""
        for word in words:
            for mark, hole in self.line.holes_in(word):
                if hole.kind == "variable" and word == mark:
                    name = hole.text.strip("${}").rpartition(":")[2]
                    name = name if scope.dialect == "bash" else name.upper()
                    scope.variables[name] = self.line.hole("opaque", hole.text)

    def _expression(self, words: list[str], text: str) -> str:
        if len(words) % 2 and all(word == "+" for word in words[1::2]):
            return "".join(words[::2])
        return self.line.hole("opaque", text)

    def redirect(self, command: Command, redirections: list[syntax.Redirection], scope: Scope) -> None:
        for redirection in redirections:
            op = redirection.op
            word = ["", *redirection.word] if op in ("<<", "<<-") else redirection.word
            target = self.text(word, scope)
            if op.startswith("<<"):
                command.stdin = target + "\n" if op == "<<<" else target
                command.feeder = None
                continue
            command.redirects.append(Redirect(redirection.fd, op, target))
            if op == "<":
                sources = [hole.source for _, hole in self.line.holes_in(target)]
                command.stdin = command.file_text(target)
                command.feeder = sources[0] if sources else None

    def dispatch(self, command: Command, scope: Scope) -> Status:
        """Follow a command as a function, a script, a wrapper or a plain program."""
        if not command.name and command.words and command.show(command.words[0]) in _OWN_SHELL:
            command = command.inner(["sh", *command.args])
        elif not command.name and self._starts_with_optional_word(command):
            command = command.inner(command.args)
        name = command.name
        if name in scope.functions and not command.via[len(scope.via) :]:
            return self._call(command, scope)
        if name in ("eval", "invoke-expression", "iex"):
            return self._nested(" ".join(command.args) or command.stdin or "", scope)
        if name == "trap" and len(command.args) > 1:
            return self._trap(command.args[0], scope)
        status = self._written_script(command, scope) if self.line.files else None
        if status is not None:
            return status
        unwrapped = unwrap(command)
        if unwrapped is None:
            return self._plain(command, scope)
        return self._wrapper(command, unwrapped, scope)

    def _starts_with_optional_word(self, command: Command) -> bool:
        """Whether the first word is a variable that may be empty, as in `$SUDO rm`."""
        if not command.args or command.dialect != "bash" or len(command.words[0]) != 1:
            return False
        return any(hole.kind in ("variable", "choice") for _, hole in self.line.holes_in(command.words[0]))

    def _trap(self, action: str, scope: Scope) -> Status:
        self._nested(action, scope.fork())
        if "exit" in action:  # then the line may give 0 whatever has failed
            scope.early_exits = 0
        return UNKNOWN

    def _written_script(self, command: Command, scope: Scope) -> Status | None:
        """Follow a shell script that the line itself wrote. None if the command runs no such script."""
        if command.name in ("source", ".") and command.args:
            text = command.file_text(command.args[0])
            if text:
                return self._nested(text, scope)
        if command.words and "/" in command.words[0]:
            text = command.file_text(command.words[0]) or ""
            if text.partition("\n")[0].endswith("sh"):
                return self._shell(Script(command, text, arguments=tuple(command.words)), scope)
        return None

    def _wrapper(self, command: Command, unwrapped: Unwrapped, scope: Scope) -> Status:
        status = UNKNOWN
        if unwrapped.keep:
            status = self._plain(command, scope)
        elif any(redirect.replaces for redirect in command.redirects):
            self._open_first(command, unwrapped.inner, scope)
        self.deeper(_LEVEL)
        for inner in unwrapped.inner:
            self.step(scope)
            where = scope if unwrapped.exact else scope.fork()
            result = self._shell(inner, where) if isinstance(inner, Script) else self.dispatch(inner, where)
            if unwrapped.exact:
                status = result
        self.depth -= _LEVEL
        if command.name == "exec":
            scope.early_exits &= scope.succeeded | status.proves
        if command.name in ("timeout", "gtimeout", "ssh"):  # these can fail after the inner command has succeeded
            return status._replace(follows=0)
        return status

    def _open_first(self, command: Command, inner: list[Command | Script], scope: Scope) -> None:
        """A wrapper's own redirection is opened here, even if what it wraps runs elsewhere."""
        if any(isinstance(step, Script) or step.remote != command.remote for step in inner):
            opener = command.inner([])
            opener.redirects = [redirect for redirect in command.redirects if redirect.overwrites]
            if opener.redirects:
                self.emit(opener, scope)

    def deeper(self, thirds: int) -> None:
        self.depth += thirds
        if self.depth > _LEVEL * syntax.MAX_DEPTH:
            raise TooBig(f"it is nested more than {syntax.MAX_DEPTH} deep")

    def _nested(self, text: str, scope: Scope) -> Status:
        self.deeper(_LEVEL)
        status = self.script(text, scope)
        self.depth -= _LEVEL
        return status

    def _plain(self, command: Command, scope: Scope) -> Status:
        name = command.name
        if name in ("exit", "return", "throw"):
            code = command.args[0] if command.args else ""
            if name != "throw" and not (code.isdigit() and code.strip("0")):
                scope.early_exits &= scope.succeeded
            return Status(NEVER, leaves=True)
        status = self.emit(command, scope)
        if name in builtins.NAMES:
            builtins.apply(command, scope)
        if command.redirects or name == "tee":
            self._note_files(command)
        return status

    def _note_files(self, command: Command) -> None:
        """Remember the text of the files that a command writes, or forget it where it is not known."""
        outputs = [redirect for redirect in command.redirects if ">" in redirect.op and redirect.fd in ("", "1")]
        written = [(redirect.target, not redirect.replaces) for redirect in outputs]
        if command.name == "tee":
            written += [(arg, "-a" in command.args) for arg in command.args if not arg.startswith("-")]
        for target, appends in written:
            path, text = command.path(target), printed(command)
            if text is None or target == "/dev/null":
                self.line.files.pop(path, None)
            else:
                if appends:
                    text = self.line.files.get(path, "") + text
                self.line.files[path] = text
                self.spend(len(text))

    def _call(self, command: Command, scope: Scope) -> Status:
        functions, arguments = scope.functions, scope.variables.get("@", "")
        scope.functions = {name: body for name, body in functions.items() if name != command.name}  # no recursion
        scope.variables["@"] = LIST.join(command.args)
        before = scope.succeeded
        self.run(functions[command.name], scope)
        scope.functions, scope.variables["@"] = functions, arguments
        scope.succeeded = before
        return UNKNOWN

    def _shell(self, script: Script, scope: Scope) -> Status:
        host = script.host
        if host.remote != scope.remote:
            variables = {"HOME": "/home/" + (host.remote.rpartition("@")[0] or "user")}
            variables[POWERSHELL_HOME] = variables["HOME"]
        else:
            variables = {name: scope.variables[name] for name in self.inherited if name in scope.variables}
        inner = Scope(script.dialect, host.place, variables | host.env)
        inner.exported, inner.errexit, inner.stranded = frozenset(host.env), script.errexit, host.stranded
        inner.remote, inner.via = host.remote, (*host.via, host.name)
        inner.stdin, inner.feeder, inner.piped = host.stdin, host.feeder, host.piped
        inner.redirects = tuple(redirect.opened() for redirect in host.redirects)
        inner.ran, inner.succeeded = scope.ran, scope.succeeded
        if script.arguments:
            inner.variables.update({"0": script.arguments[0], "@": LIST.join(script.arguments[1:])})
        status = self.script(script.text, inner)
        scope.ran = inner.ran
        return self.finish(status, inner)


def _native(words: list[str], text: str) -> list[str]:
    """A program gets an array as separate words, but `a,b` written bare as one."""
    made = []
    for word in words:
        made += [word.replace(LIST, ",")] if word.replace(LIST, ",") in text else word.split(LIST)
    return made
