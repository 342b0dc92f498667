"""The grammar of cmd.exe."""

import re

from hygiene.shell.syntax import (
    Bare,
    Block,
    Branches,
    Each,
    Group,
    Node,
    Pipeline,
    Reader,
    Redirection,
    Substitution,
    Variable,
    Word,
)

_BLANK = re.compile(r"(?:[ \t\r@]+|\^\r?\n)*+")
_COMMENT = re.compile(r"(?i)(?:rem\b|::)[^\n]*")
_WORD = re.compile(r'(?:"[^"\n]*+"?|\^.|[^\s&|<>"^()]|\([^\s&|<>"^()]*+\))++')
_REDIRECTION = re.compile(r"(\d?)(>&|>>|>|<)")
_IF = re.compile(
    r'(?i)if +(?:/i +)?(?:not +)?(?:(?:exist|defined|errorlevel) +|\S+? *(?:==|equ |neq ) *)(?:"[^"\n]*"|\S+)'
)
_FOR = re.compile(r'(?i)for((?: +(?:/\w|"[^"\n]*"|[^\s%]+)){0,4}) +%%?(\w) +in *\(([^)\n]{0,2000})\) *do\b')
_SET = re.compile(r'(?i)set +(?:"(\w+)=([^"\n]*)"|(\w+)=([^&|\n]*))')


class CmdReader(Reader):
    def statements(self, into: list[Node]) -> Block:
        self.descend()
        while True:
            while self.take(_BLANK) or self.take(_COMMENT) or self.accept("\n") or self.accept("&"):
                pass
            if self.peek() in ("", ")"):
                break
            start = self.at
            into.append(self.chain())
            if self.at == start:
                self.fault(f"{self.peek()} is unexpected")
                self.at += 1
        self.depth -= 1
        return Block(into)

    def pipeline(self) -> Node:
        stages = [self._command()]
        while not self.text.startswith("||", self.at) and self.accept("|"):
            stages.append(self._command())
        return Pipeline(stages) if stages[1:] else stages[0]

    def _command(self) -> Node:
        self.take(_BLANK)
        self.descend()
        node: Node
        if self.accept("("):
            node = Group(self.statements([]))
            self.close(")")
        elif self.take(_IF) or self.take(re.compile(r"(?i)else\b")):
            node = Branches([(None, self._command())])
        elif loop := _FOR.match(self.text, self.at):
            self.at = loop.end()
            below = "**/" if "/r" in loop[1].lower() else ""
            items = [_parts(below + item) for item in _WORD.findall(loop[3].replace(",", " "))]
            inner = re.fullmatch(r"\s*['`](.*)['`]\s*", loop[3]) if "/f" in loop[1].lower() else None
            if inner:
                items = [[Substitution(CmdReader(inner[1], self.depth + 1).script(), False, "%" + loop[2])]]
            node = Each("%" + loop[2], items, self._command())
        else:
            node = self._simple()
        self.take(_BLANK)
        self.depth -= 1
        return node

    def _simple(self) -> Node:
        node, start = self.begin(), self.at
        found = _SET.match(self.text, self.at)
        if found:
            self.at = found.end()
            node.assignments.append(((found[1] or found[3]).upper(), [_parts(found[2] or found[4] or "")], False))
        while True:
            found = _REDIRECTION.match(self.text, self.at)
            if found:
                self.at = found.end()
                self.take(_BLANK)
                node.redirections.append(Redirection(found[1], found[2], _parts(self.take(_WORD))))
            elif word := self.take(_WORD):
                switches = re.fullmatch(r"(?i)(rd|rmdir|del|erase)?((?:/[a-z](?::\S+?)?)+)", word)
                pieces = re.findall(r"/?[^/]+", word) if switches else [word]
                node.words += map(_parts, pieces)
            elif not self.take(_BLANK):
                break
        node.text = self.text[start : self.at].strip()
        return node


def _parts(word: str) -> Word:
    parts: Word = [""]
    text = re.sub(r'"([^"]*)"?|\^(.)', lambda found: found[1] or found[2] or "", word)
    for index, piece in enumerate(re.split(r"(%\w+%|%%?~?[A-Za-z](?!\w))", text)):
        if index % 2:
            parts.append(Variable(piece[1:-1].upper() if piece[-1] == "%" else "%" + piece[-1], True, piece))
        elif piece:
            parts.append(Bare(piece))
    return parts
