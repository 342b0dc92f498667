"""Running one simple command in the mind: expand it, take off its wrappers, and note what it changes."""

from hygiene.shell import builtins, grammars, syntax
from hygiene.shell.command import LIST, Command, Redirect, program
from hygiene.shell.expand import Expander
from hygiene.shell.inner import Script
from hygiene.shell.outputs import printed
from hygiene.shell.scope import Scope
from hygiene.shell.status import NEVER, UNKNOWN, Status
from hygiene.shell.syntax import DECLARERS, MAX_STEPS, Node, Substitution, TooBig
from hygiene.shell.wrappers import unwrap

# `Runner.depth` counts in thirds of a level of nesting: a block adds one, a substitution two, and an inner shell three.
_LEVEL = 3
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
        command.env = {name: scope.variables[name] for name in scope.exported if name in scope.variables}
        command.redirects = list(scope.redirects)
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
        if node.expression or words[:1] in (["["], ["test"], ["Test-Path"]):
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
        for one in redirections:
            literal = one.op.startswith("<<")
            target = self.text(["", *one.word] if one.op in ("<<", "<<-") else one.word, scope)
            if literal:
                command.stdin, command.feeder = (target + "\n" if one.op == "<<<" else target), None
                continue
            command.redirects.append(Redirect(one.fd, one.op, target))
            if one.op == "<":
                sources = [hole.source for _, hole in self.line.holes_in(target)]
                command.stdin, command.feeder = command.file_text(target), sources[0] if sources else None

    def dispatch(self, command: Command, scope: Scope) -> Status:
        if not command.name and command.args and command.dialect == "bash":
            holes = self.line.holes_in(command.words[0])
            if len(command.words[0]) == 1 and holes and holes[0][1].kind in ("variable", "choice"):
                command = command.inner(command.args)  # as in `$SUDO rm`
        name = command.name
        if name in scope.functions and not command.via[len(scope.via) :]:
            return self._call(command, scope)
        if name in ("eval", "invoke-expression", "iex"):
            return self._nested(" ".join(command.args) or command.stdin or "", scope)
        if name in ("source", ".") and command.args and (text := command.file_text(command.args[0])):
            return self._nested(text, scope)
        if name == "trap" and len(command.args) > 1:
            self._nested(command.args[0], scope.fork())
            if "exit" in command.args[0]:  # then the line may give 0 whatever has failed
                scope.early_exits = 0
            return UNKNOWN
        if self.line.files and "/" in "".join(command.words[:1]):
            text = command.file_text(command.words[0]) or ""
            if text.partition("\n")[0].endswith("sh"):
                return self._shell(Script(command, text, "bash", tuple(command.words)), scope)
        if (unwrapped := unwrap(command)) is None:
            return self._plain(command, scope)
        status = self._plain(command, scope) if unwrapped.keep else UNKNOWN
        if not unwrapped.keep and any(one.replaces for one in command.redirects):
            self._open_first(command, unwrapped.inner, scope)
        self.deeper(_LEVEL)
        for inner in unwrapped.inner:
            self.step(scope)
            where = scope if unwrapped.exact else scope.fork()
            result = self._shell(inner, where) if isinstance(inner, Script) else self.dispatch(inner, where)
            status = result if unwrapped.exact else status
        self.depth -= _LEVEL
        if name == "exec":
            scope.early_exits &= scope.succeeded | status.proves
        return status._replace(follows=0) if name in ("timeout", "gtimeout", "ssh") else status

    def _open_first(self, command: Command, inner: list[Command | Script], scope: Scope) -> None:
        """A wrapper's own redirection is opened here, even if what it wraps runs elsewhere."""
        if any(isinstance(one, Script) or one.remote != command.remote for one in inner):
            opener = command.inner([])
            opener.redirects = [one for one in command.redirects if one.overwrites]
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
        written = [(one.target, not one.replaces) for one in command.redirects if ">" in one.op and one.fd in ("", "1")]
        if command.name == "tee":
            written += [(arg, "-a" in command.args) for arg in command.args if not arg.startswith("-")]
        for target, appends in written:
            path, text = command.path(target), printed(command)
            if text is None or target == "/dev/null":
                self.line.files.pop(path, None)
            else:
                self.line.files[path] = text = self.line.files.get(path, "") + text if appends else text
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
        else:
            variables = {name: scope.variables[name] for name in self.inherited if name in scope.variables}
        inner = Scope(script.dialect, host.place, variables | host.env)
        inner.exported, inner.errexit, inner.stranded = frozenset(host.env), script.errexit, host.stranded
        inner.remote, inner.via = host.remote, (*host.via, host.name)
        inner.stdin, inner.feeder, inner.piped = host.stdin, host.feeder, host.piped
        inner.redirects = tuple(one.opened() for one in host.redirects)
        inner.ran, inner.succeeded = scope.ran, scope.succeeded
        if script.arguments:
            inner.variables.update({"0": script.arguments[0], "@": LIST.join(script.arguments[1:])})
        status = self.script(script.text, inner)
        scope.ran = inner.ran
        return self.finish(status, inner)

    def substitute(self, part: Substitution, scope: Scope) -> str:
        inner, start = scope.fork(), len(self.line.commands)
        inner.piped, inner.redirects, inner.errexit, inner.early_exits = True, (), False, NEVER
        if part.deferred and scope.dialect == "powershell":
            items = tuple(scope.stdin.rstrip("\n").split(LIST)) if scope.stdin is not None else ()
            inner.variables["_"] = self.line.hole("choice" if items else "output", "$_", scope.feeder, items)
            inner.stdin, inner.feeder, inner.piped = None, None, scope.piped
        self.deeper(2)
        self.last_substitution = self.finish(self.run(part.body, inner), inner)
        self.depth -= 2
        text, source = self.output(part.body, start, scope)
        if text is not None and not part.deferred:
            return text.rstrip("\n")
        hole = self.line.hole("output", part.text, source)
        if text is not None:
            self.line.files[hole] = text
        return hole

    def output(self, node: Node, start: int, scope: Scope) -> tuple[str | None, Command | None]:
        """What a part of the line has just printed, if that is known, and the command that printed it."""
        if len(self.line.commands) == start:
            return None, None
        last = self.line.commands[-1]
        while isinstance(node, syntax.Group | syntax.Block):
            if isinstance(node, syntax.Block) and len(node.statements) != 1:
                break
            node = node.body if isinstance(node, syntax.Group) else node.statements[0]
        temporary = scope.variables.get("TMPDIR") or scope.variables.get("TEMP") or "/tmp"
        if isinstance(node, syntax.Simple | syntax.Pipeline):
            return printed(last, temporary), last
        texts = [printed(one, temporary) for one in self.line.commands[start:] if one.name not in builtins.MOVES]
        straight = isinstance(node, syntax.Block | syntax.Each) or (
            isinstance(node, syntax.Chain) and all(op == "&&" for op, _ in node.rest)
        )
        if straight and None not in texts:
            glue = LIST if scope.dialect == "powershell" else ""
            return glue.join(filter(None, texts)).replace("\n" + LIST, LIST), last
        return None, last if len(texts) == 1 else None


def _native(words: list[str], text: str) -> list[str]:
    """A program gets an array as separate words, but `a,b` written bare as one."""
    made = []
    for word in words:
        made += [word.replace(LIST, ",")] if word.replace(LIST, ",") in text else word.split(LIST)
    return made
