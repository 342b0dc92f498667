"""Following the tree as the shell would: order, branches, and what each exit status proves."""

from collections.abc import Mapping
from functools import lru_cache

from hygiene import paths
from hygiene.model import Dialect
from hygiene.shell import syntax
from hygiene.shell.command import FIRST_HOLE, LIST, POWERSHELL_HOME, Line, known
from hygiene.shell.scope import Scope
from hygiene.shell.status import NEVER, UNKNOWN, Status, holds
from hygiene.shell.substitutions import Substituter
from hygiene.shell.syntax import MAX_ITEMS, MAX_LENGTH, Node, TooBig

_WINDOWS = {
    "SYSTEMDRIVE": "C:",
    "SYSTEMROOT": "C:/Windows",
    "WINDIR": "C:/Windows",
    "PROGRAMDATA": "C:/ProgramData",
    "PROGRAMFILES": "C:/Program Files",
    "PROGRAMFILES(X86)": "C:/Program Files (x86)",
}


@lru_cache(maxsize=16)
def _usual_variables(home: str) -> Mapping[str, str]:
    if not home:
        return {}
    local = home + "/AppData/Local"
    temporary = local + "/Temp" if paths.is_windows(home) else "/tmp"
    return {
        "USERPROFILE": home,
        "LOCALAPPDATA": local,
        "APPDATA": home + "/AppData/Roaming",
        "HOMEDRIVE": "",
        "HOMEPATH": home,
        POWERSHELL_HOME: home,
        "TEMP": temporary,
        "TMP": temporary,
        **_WINDOWS,
    }


class Walker(Substituter):
    def line_of(self, text: str, dialect: Dialect, cwd: str, env: Mapping[str, str]) -> Line:
        line = self.line
        line.text, line.home = text, env.get("HOME", "")
        if len(text) > MAX_LENGTH:
            text, line.problem = text[:MAX_LENGTH], f"it is longer than {MAX_LENGTH:,} characters"
        if not known(text):
            text = "".join(char if char < FIRST_HOLE else "\ufffd" for char in text)
        scope = Scope(dialect, cwd, {**_usual_variables(line.home), **env})
        self.inherited = tuple(scope.variables)
        try:
            status = self.script(text, scope)
        except TooBig as error:
            line.problem = line.problem or str(error)
        if not line.problem:
            proved = self.finish(status, scope).proves
            for command in line.commands:
                command.proved_by_success = proved != NEVER and holds(proved, command.index)
                command.proved_by_failure = holds(status.follows, command.index)
        return line

    def run(self, node: Node, scope: Scope) -> Status:
        if isinstance(node, syntax.Simple):
            return self.simple(node, scope)
        self.deeper(1)
        status = UNKNOWN
        if isinstance(node, syntax.Block):
            status = self._block(node, scope)
        elif isinstance(node, syntax.Chain):
            status = self._chain(node, scope)
        elif isinstance(node, syntax.Pipeline):
            status = self._pipeline(node, scope)
        elif isinstance(node, syntax.Group):
            status = self._group(node, scope)
        elif isinstance(node, syntax.Branches):
            self._branches(node, scope)
        elif isinstance(node, syntax.Each):
            self._each(node, scope)
        elif isinstance(node, syntax.Function):
            scope.functions = {**scope.functions, node.name: node.body}
        self.depth -= 1
        return status

    def _block(self, node: syntax.Block, scope: Scope) -> Status:
        status, leaves = UNKNOWN, False
        for statement in node.statements:
            status = self.run(statement, scope)
            leaves = leaves or status.leaves
            if status.binding or (scope.errexit and not scope.tested and status.fatal):
                scope.succeeded |= status.on_success
        return status._replace(leaves=True, follows=0) if leaves and not status.leaves else status

    def _chain(self, node: syntax.Chain, scope: Scope) -> Status:
        tested, before, ran_before = scope.tested, scope.succeeded, scope.ran
        scope.tested = tested or bool(node.rest)
        status = self.run(node.first, scope)
        ran = scope.ran
        for count, (op, step) in enumerate(node.rest, 1):
            scope.tested = tested or count < len(node.rest)
            if op == "&&":
                scope.succeeded = before | status.on_success
                then = self.run(step, scope)
                follows = then.follows | (status.follows if then.certain else 0)
                status = Status(status.proves | then.proves, follows, fatal=False)
            else:
                scope.succeeded, scope.ran = before, ran
                other = scope.fork()
                other.ran = ran_before  # what has failed did nothing that can be relied on
                then = self.run(step, other)
                scope.early_exits = other.early_exits
                if not then.leaves:
                    scope.merge([scope.fork(), other], self.line)
                proves = status.proves if then.leaves else status.proves & then.proves
                status = Status(proves, status.follows | then.follows, binding=then.leaves, fatal=then.fatal)
        scope.tested, scope.succeeded, scope.ran = tested, before, ran
        return status

    def _pipeline(self, node: syntax.Pipeline, scope: Scope) -> Status:
        status = UNKNOWN
        proves = 0
        stdin, feeder = scope.stdin, scope.feeder
        for count, stage in enumerate(node.stages, 1):
            inner = scope.fork() if len(node.stages) > 1 else scope
            inner.stdin, inner.feeder = stdin, feeder
            inner.piped = scope.piped or count < len(node.stages)
            start = len(self.line.commands)
            errexit = inner.errexit
            inner.errexit = errexit and not node.negated
            status = self.run(stage, inner)
            inner.errexit = errexit
            proves |= status.proves
            if count < len(node.stages):
                stdin, feeder = self.output(stage, start, scope)
        if node.negated or scope.dialect == "powershell":
            return UNKNOWN
        return Status(proves, 0) if scope.pipefail else Status(status.proves, status.follows)

    def _group(self, node: syntax.Group, scope: Scope) -> Status:
        inner = scope.fork() if node.subshell else scope
        saved = inner.stdin, inner.feeder, inner.redirects
        if node.redirections:
            opener = self.start([], "", scope)
            self.redirect(opener, node.redirections, scope)
            opener.text = " ".join(f"{fd}{op} {opener.show(target)}" for fd, op, target in opener.redirects)
            if any(redirect.overwrites for redirect in opener.redirects):
                self.emit(opener, scope)
            inner.stdin, inner.feeder = opener.stdin, opener.feeder
            inner.redirects += tuple(redirect.opened() for redirect in opener.redirects)
        if node.subshell:
            inner.early_exits = NEVER
        status = self.run(node.body, inner)
        inner.stdin, inner.feeder, inner.redirects = saved
        if node.background:
            return UNKNOWN
        if not node.subshell:
            return status._replace(binding=False)
        scope.ran = inner.ran
        return self.finish(status, inner)

    def _branches(self, node: syntax.Branches, scope: Scope) -> None:
        outcomes = []
        ran = None
        for test, body in node.arms:
            self.step(scope)
            proves = 0
            if test:
                tested, scope.tested = scope.tested, True
                proves = self.run(test, scope).on_success
                scope.tested = tested
            ran = scope.ran if ran is None else ran
            arm = scope.fork()
            arm.succeeded |= proves
            if not self.run(body, arm).leaves:
                outcomes.append(arm)
            scope.early_exits = arm.early_exits
        scope.ran = scope.ran if ran is None else ran
        scope.merge(outcomes if node.complete else [scope.fork(), *outcomes], self.line)

    def _each(self, node: syntax.Each, scope: Scope) -> None:
        items = [item for field in self.fields(node.items, scope) for item in field.split(LIST)]
        if len(items) > MAX_ITEMS:
            items = [self.line.hole("choice", f"${node.name}", choices=tuple(items))]
        before = scope.ran, scope.succeeded
        for item in items:
            self.step(scope)
            scope.variables[node.name] = item
            self.run(node.body, scope)
            scope.ran, scope.succeeded = before
