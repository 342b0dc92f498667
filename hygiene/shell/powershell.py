"""PowerShell's grammar, as far as finding commands needs it. Expressions are read as words and not worked out."""

import re

from hygiene.shell.command import LIST
from hygiene.shell.syntax import (
    Bare,
    Block,
    Branches,
    Chain,
    Each,
    Function,
    Group,
    Node,
    Opaque,
    Pipeline,
    Reader,
    Redirection,
    Simple,
    Substitution,
    Variable,
    Word,
)

_BLANK = re.compile(r"(?s)(?:[^\S\n]+|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*)*+")
_LINES = re.compile(r"(?s)(?:\s+|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*)*+")
_BARE = re.compile(r"""[^\s;&|<>(){},'"`$]+""")
_PLAIN = re.compile(r"""([^\s;&|<>(){},'"`$#@]++)(?:[ \t]++(?!,)|(?=[\r\n;|)}])|\Z)""")
_HERE_STRING = re.compile(r"""@['"][ \t\r]*\n""")
_COMMA = re.compile(r"[ \t]*+,")
_QUOTED = re.compile(r'[^"`$]+')
_VARIABLE = re.compile(r"\$(?:\{([^}\n]{1,200})\}|((?:\w++:(?=\w))?\w+|[?$^]))")
_MEMBER = re.compile(r"(?:(?:\??\.|::)\w+|\[[^\]\n$(]{0,80}\])*+")
_KEYWORD = re.compile(
    r"(?i)(?:if|elseif|else|foreach(?=\s*\()|for|while|until|do|switch|try|catch|finally|function|filter|param|return)"
    r"(?![\w.:\\/-])"
)
_ASSIGNMENT = re.compile(r"(?:\[[\w.\[\]]{1,60}\] ?)?\$((?:\w++:)?\w++)([.\[][\w.\[\]$'\"]{0,80})?[ \t]*([-+*]?)=(?!=)")
_REDIRECTION = re.compile(r"([\d*]?)(>&|>>|>)")
_EXPRESSION = re.compile(r"""[$'"(\[@!{,+-]|\d[\d.]*+(?![\w\\/])""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0"}
_SAME_PATH = ("", ".fullname", ".path", ".pspath", ".providerpath", ".name", ".trim", ".tostring")


class PowerShellReader(Reader):
    def __init__(self, text: str, depth: int = 0) -> None:
        super().__init__(text, depth)
        self._tables: dict[str, list[Word]] = {}  # each hashtable variable, as the parameters that splatting it gives
        self._table: list[Word] = []

    def statements(self, into: list[Node]) -> Block:
        self.descend()
        while True:
            while self.take(_LINES) or self.accept(";"):
                pass
            if self.peek() in ("", ")", "}"):
                break
            start = self.at
            node = self._statement()
            into.append(Group(node, background=True) if self.accept("&") else node)
            if self.at == start:
                self.fault(f"{self.peek()} is unexpected")
                self.at += 1
        self.depth -= 1
        return Block(into)

    def _statement(self) -> Node:
        start = self.at
        if keyword := self.take(_KEYWORD).lower():
            self.take(_BLANK)
            return self._compound(keyword)
        if found := _ASSIGNMENT.match(self.text, self.at):
            self.at = found.end()
            self.take(_LINES)
            self.descend()
            if self.text.startswith("@{", self.at):
                self._table = self._tables[found[1].lower()] = []
            value = Substitution(self._statement(), True, self.text[found.end() : self.at].strip())
            self.depth -= 1
            self._table = []
            node = Simple()
            node.assignments.append((_name(found[1]) + (found[2] or ""), [[value]], found[3] == "+"))
            node.text = self.text[start : self.at]
            return node
        first = self._pipeline()
        rest = []
        while (op := self.text[self.at : self.at + 2]) in ("&&", "||"):
            self.at += 2
            self.take(_LINES)
            rest.append((op, self._pipeline()))
        return Chain(first, rest) if rest else first

    def _enclosed(self, opener: str, closer: str) -> Block:
        self.take(_LINES)
        if not self.accept(opener):
            self.fault(f"an opening {opener} is missing")
            return Block([])
        body = self.statements([])
        self.close(closer)
        return body

    def _compound(self, keyword: str) -> Node:
        if keyword == "return":
            return self._pipeline()
        if keyword == "param":
            return self._enclosed("(", ")")
        if keyword in ("function", "filter"):
            name = self.take(_BARE).lower()
            self.take(_BLANK)
            if self.peek() == "(":
                self._enclosed("(", ")")
            return Function(name, self._enclosed("{", "}"))
        if keyword == "foreach":
            head = re.compile(r"(?i)\s*\(\s*\$(\w+)\s+in\b").match(self.text, self.at)
            if head:
                self.at = head.end()
                items = Substitution(self.statements([]), False, "$" + head[1])
                self.close(")")
                return Each(_name(head[1]), [[items]], self._enclosed("{", "}"))
        self.take(re.compile(r"[^({\n]{0,200}"))  # a switch's options, or the types that are caught
        test = self._enclosed("(", ")") if self.peek() == "(" else Block([])
        if keyword in ("while", "until") and not re.compile(r"\s*\{").match(self.text, self.at):
            return test
        body = self._enclosed("{", "}")
        if keyword in ("try", "finally", "do"):
            return Block([body, Branches([])])
        return Block([test, Branches([(None, body)])])

    def _pipeline(self) -> Node:
        stages = [self._simple()]
        while self.peek() == "|" and not self.text.startswith("||", self.at):
            self.at += 1
            self.take(_LINES)
            stages.append(self._simple())
        return Pipeline(stages) if stages[1:] else stages[0]

    def _simple(self) -> Node:
        node, start = self.begin(), self.at
        called = self.accept("&") or self.accept(". ")
        node.expression = not called and _EXPRESSION.match(self.text, self.at) is not None
        while True:
            if not node.expression and (plain := _PLAIN.match(self.text, self.at)):
                node.words.append([Bare(plain[1])])
                self.at = plain.end()
                continue
            self.take(_BLANK)
            if self.peek() in ("\n", ";", "|", ")", "}", ""):
                break
            if found := _REDIRECTION.match(self.text, self.at):
                self.at = found.end()
                self.take(_BLANK)
                node.redirections.append(Redirection(found[1], found[2], self._word()))
            elif self.accept("<"):
                self.fault("PowerShell has no < or << redirection")
            elif word := self._word():
                splat = word[0][1:].lower() if isinstance(word[0], Bare) and word[0][0] == "@" else ""
                node.words += self._tables.get(splat, [word])
                if node.expression and isinstance(word[-1], Bare) and word[-1].lower() in ("+", "-and", "-or", "-f"):
                    self.take(_LINES)
            else:
                break
        node.text = self.text[start : self.at].strip()
        head = node.words[0] if node.words else []
        if len(head) > 1 and isinstance(head[0], Bare) and "]::" in head[0] and isinstance(head[1], Substitution):
            node.words[:1], node.expression = [head[:1], head[1:]], False  # a static method, as a command
        elif node.expression and len(node.words) == 1 and isinstance(member := head[0], Opaque):
            return _method(node, member)
        return node

    def _word(self) -> Word:
        parts: Word = []
        while char := self.peek():
            start = self.at
            if char == "@" and (opener := self.take(_HERE_STRING)):
                self.at -= 1
                body = self.until(f"\n{opener[1]}@")[1:].removesuffix("\r")
                parts += [body] if opener[1] == "'" else self._inner(body)
            elif char == "@" and self.accept("@{"):
                parts.append(Opaque("@{…}", [Substitution(self._hashtable(), True, "")]))
            elif char in "@(" and (self.accept("@(") or self.accept("(")):
                parts.append(self._member(self._substitution(start, ")", quoted=False), start))
            elif char == "{":
                if parts and not (isinstance(parts[-1], Bare) and parts[-1][-1] in "@^"):
                    break
                self.at += 1
                if not parts:
                    return [self._substitution(start, "}", quoted=True)]
                parts.append("{" + self.until("}") + "}")  # stash@{0}, HEAD^{tree}
            elif char in "'\"":
                self.at += 1
                parts += self._quoted('"') if char == '"' else [self.until("'") + "'" * (self.peek() == "'")]
            elif char == "$":
                parts.append(self._member(self._dollar(quoted=False), start))
            elif char == "`" and self.text[start + 1 : start + 2] not in "\r\n":
                parts.append(self.text[start + 1])
                self.at += 2
            elif bare := self.take(_BARE):
                parts.append(Bare(bare))
            elif self.take(_COMMA):
                parts.append(LIST if self.take(_LINES) else Bare(LIST))
            else:
                break
        return parts

    def _hashtable(self) -> Block:
        values = []
        table, self._table = self._table, []
        self.descend()
        while self.take(_LINES) or self.accept(";") or self.peek() not in ("", "}", ")"):
            if self.peek() not in ("", "}", ")", ";"):
                if not (key := self.take(re.compile(r"[^=\n;}]{1,200}=[ \t]*"))):
                    break
                values.append(value := self._statement())
                name = key.strip("= \t'\"")
                table.append([Bare(f"-{name}:"), Substitution(value, True, name)])
        self.depth -= 1
        self.close("}")
        return Block(values)

    def _member(self, part: str | Variable | Substitution, start: int) -> str | Variable | Substitution | Opaque:
        member = self.take(_MEMBER).lower()
        if member in _SAME_PATH and (not member or self.accept("()") or self.peek() != "("):
            return part
        return Opaque(self.text[start : self.at], [part])

    def _substitution(self, start: int, closer: str, quoted: bool) -> Substitution:
        body = self.statements([])
        self.close(closer)
        return Substitution(body, quoted, self.text[start : self.at], deferred=closer == "}")

    def _dollar(self, quoted: bool) -> str | Variable | Substitution:
        start = self.at
        if self.accept("$("):
            return self._substitution(start, ")", quoted)
        found = _VARIABLE.match(self.text, self.at)
        self.at = found.end() if found else self.at + 1
        if not found:
            return "$"
        name = _name(found[1] or found[2])
        return "$" + name.lower() if name in ("TRUE", "FALSE", "NULL") else Variable(name, quoted, found[0])

    def _inner(self, body: str) -> Word:
        inner = PowerShellReader(body, self.depth + 1)
        parts = inner._quoted("")
        self.fault(inner.problem)
        return parts

    def _quoted(self, closer: str) -> Word:
        parts: Word = [""]
        while True:
            parts.append(self.take(_QUOTED))
            char = self.peek()
            if char == "$":
                parts.append(self._dollar(quoted=True))
            elif char == "`":
                escaped = self.text[self.at + 1 : self.at + 2]
                parts.append(_ESCAPES.get(escaped, escaped))
                self.at += 1 + len(escaped)
            elif char and (self.accept('""') if closer else self.accept('"')):
                parts.append('"')
            else:
                self.close(closer)
                return parts


def _method(node: Simple, member: Opaque) -> Node:
    """`.Delete()` and `.ForEach{}`, as the cmdlets that they equal."""
    name, rest = member.text.lower().rpartition(".")[2], node.words[0][1:]
    if name == "delete" and rest:
        recurse: list[Word] = [[Bare("-Recurse")]] if "$true" in node.text.lower() else []
        node.words, node.expression = [[Bare("Remove-Item")], member.parts, *recurse], False
    elif name == "foreach" and rest and isinstance(rest[0], Substitution):
        items = Simple()
        items.words, items.expression = [member.parts], True
        node.words = [rest]
        return Pipeline([items, node])
    return node


def _name(written: str) -> str:
    """Names ignore case, and here `$env:X` and `$X` are one variable."""
    name = written.rpartition(":")[2].upper()
    if name in ("TMP", "TEMP") and ":" not in written:  # usual names for one's own, which is not the environment's
        return "$" + name
    return "_" if name == "PSITEM" else name
