"""Bash's grammar."""

import re

from hygiene.shell.bash_words import WordReader
from hygiene.shell.syntax import (
    DECLARERS,
    Bare,
    Block,
    Branches,
    Each,
    Function,
    Group,
    Node,
    Pipeline,
    Redirection,
    Simple,
    Variable,
    Word,
)

_BLANK = re.compile(r"(?:[ \t\r]+|\\\r?\n|#[^\n]*)*+")
_TOKEN = re.compile(r"[a-z{}!\[\]]{1,8}(?![^ \t\r\n;&|<>()])")
# Most words are wholly bare or wholly quoted, with nothing in them to expand.
_WORD_END = r"(?:[ \t]+|(?=[\n;&|)])|\Z)"
_PLAIN = re.compile(rf"""([^ \t\r\n;&|<>()'"\\$`#][^ \t\r\n;&|<>()'"\\$`]*+){_WORD_END}""")
_PLAIN_QUOTED = re.compile(rf"""("[^"\\$`]*+"|'[^']*+'){_WORD_END}""")
_COMMAND_END = re.compile(r"[\n;|)]|&&|\Z")
_REDIRECTION = re.compile(r"(\d{0,4}|\{[A-Za-z_]\w{0,80}\})(<<<|<<-|<<|&>>|&>|>>|>\||>&|<&|<>|[<>](?!\())")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(\[[^\]\n]{0,80}\])?(\+?)=")
# A coprocess has a name only before a compound command.
_COPROCESS_NAME = re.compile(r"\w+[ \t]+(?=\(|(?:\{|\[\[|if|for|while|until|case)\s)")
_CLOSERS = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}"))
_OPENERS = frozenset(("if", "for", "select", "while", "until", "case", "function", "{", "[["))


class BashReader(WordReader):
    def statements(self, into: list[Node]) -> Block:
        self.descend()
        while True:
            self.skip_lines()
            char = self.peek()
            if char in ("", ")") or self._token() in _CLOSERS or self.text.startswith((";;", ";&"), self.at):
                break
            start = self.at
            node = self.chain()
            if self.accept("&"):
                node = Group(node, background=True)
            elif self.peek() == ";" and not self.text.startswith((";;", ";&"), self.at):
                self.at += 1
            elif self.peek() == "(" or self.at == start:
                self.fault(f"{self.peek()} is unexpected")
                self.at = max(self.at, start + 1)
            into.append(node)
        self.depth -= 1
        return Block(into)

    def skip_lines(self) -> None:
        self.take(_BLANK)
        while self.accept("\n"):
            if self.heredocs:
                self.read_heredocs()
            self.take(_BLANK)

    def _token(self) -> str:
        found = _TOKEN.match(self.text, self.at)
        return found[0] if found else ""

    def _keyword(self, word: str) -> bool:
        return self._token() == word and self.accept(word)

    def _expect(self, word: str) -> None:
        self.skip_lines()
        if not self._keyword(word):
            self.fault(f"`{word}` is missing")

    def pipeline(self) -> Node:
        negated = False
        token = self._token()
        while token in ("!", "time"):
            self.at += len(token)
            negated ^= token == "!"
            self.take(_BLANK)
            self.accept("-p ")
            token = self._token()
        stages = [self._command() if token or self.peek() == "(" else self._simple()]
        while self.peek() == "|" and not self.text.startswith("||", self.at):
            self.at += 1
            self.accept("&")
            self.skip_lines()
            stages.append(self._command())
        return Pipeline(stages, negated) if negated or len(stages) > 1 else stages[0]

    def _command(self) -> Node:
        token = self._token()
        if token == "coproc":
            return self._coprocess()
        if token in _OPENERS:
            self.at += len(token)
            group = Group(self._compound(token))
        elif self.peek() != "(":
            return self._simple()
        elif self.arithmetic_at(self.at):
            self.at += 1
            group = Group(_expression([self.bracketed()]))
        else:
            self.at += 1
            group = Group(self.statements([]), subshell=True)
            self.close(")")
        self.take(_BLANK)
        while self._redirection(group.redirections):
            self.take(_BLANK)
        return group

    def _coprocess(self) -> Node:
        self.accept("coproc")
        self.take(_BLANK)
        if self._token() not in _OPENERS:
            self.take(_COPROCESS_NAME)
        self.descend()
        body = self._command()
        self.depth -= 1
        return Group(body, subshell=True, background=True)

    def _compound(self, token: str) -> Node:
        self.take(_BLANK)
        if token == "{":
            return self._body("}")
        if token == "if":
            return self._if()
        if token == "case":
            return self._case()
        if token == "[[":
            return self._test()
        if token == "function":
            return self._function(self.word())
        if token in ("while", "until"):
            test = self._body("do")
            return Branches([(test if token == "while" else Pipeline([test], negated=True), self._body("done"))])
        return self._for()

    def _body(self, closer: str) -> Block:
        body = self.statements([])
        self._expect(closer)
        return body

    def _if(self) -> Node:
        arms: list[tuple[Node | None, Node]] = [(self._body("then"), self.statements([]))]
        while self._keyword("elif"):
            arms.append((self._body("then"), self.statements([])))
        complete = self._keyword("else")
        if complete:
            arms.append((None, self.statements([])))
        self._expect("fi")
        return Branches(arms, complete)

    def _for(self) -> Node:
        items: list[Word] = [[Variable("@", quoted=True, text="$@")]]
        if self.accept("("):
            name, items = "", [self.bracketed()]
        else:
            name = _literal(self.word())
            self.skip_lines()
            if self._keyword("in"):
                items = self._words()
        self.take(_BLANK)
        self.accept(";")
        self._expect("do")
        body = self._body("done")
        return Each(name, items, body) if name else Branches([(_expression(items), body)])

    def _words(self) -> list[Word]:
        words = []
        self.take(_BLANK)
        while word := self.word():
            words.append(word)
            self.take(_BLANK)
        return words

    def _case(self) -> Node:
        subject = _expression([self.word()])
        self._expect("in")
        arms: list[tuple[Node | None, Node]] = []
        self.skip_lines()
        while self.peek() and self._token() != "esac":
            self.accept("(")
            patterns = self._words()
            while self.accept("|"):
                patterns += self._words()
            if not self.accept(")"):
                break
            arms.append((_expression(patterns), self.statements([])))
            self.take(re.compile(r";;&|;;|;&"))
            self.skip_lines()
        self._expect("esac")
        return Block([subject, Branches(arms)])

    def _test(self) -> Node:
        words = []
        while self.peek() and self._token() != "]]":
            word = self.word()
            if word:
                words.append(word)
            else:
                self.at += 1
            self.take(_BLANK)
        self._expect("]]")
        return _expression(words)

    def _function(self, name: Word) -> Node:
        self.take(re.compile(r"[ \t]*\([ \t]*\)"))
        self.skip_lines()
        self.descend()
        body = self._command()
        self.depth -= 1
        return Function(_literal(name), body)

    def _simple(self) -> Node:
        node = self.begin()
        text = self.text
        start = self.at
        words = node.words
        while True:
            if (not words or words[0][0] in DECLARERS) and self._assignment(node):
                continue
            plain = _PLAIN.match(text, self.at)
            if plain:
                words.append([Bare(plain[1])])
                self.at = plain.end()
                continue
            if _COMMAND_END.match(text, self.at):
                break
            quoted = _PLAIN_QUOTED.match(text, self.at) if words else None
            if quoted:
                words.append([quoted[1][1:-1]])
                self.at = quoted.end()
                continue
            if self.take(_BLANK) or self._redirection(node.redirections):
                continue
            word = self.word()
            if not word:
                break
            words.append(word)
        if len(words) == 1 and self.peek() == "(" and text[self.at + 1 : self.at + 9].lstrip().startswith(")"):
            return self._function(words[0])
        if not (words or node.assignments or node.redirections):
            self.fault("a command is missing")
        node.text = text[start : self.at].strip()
        return node

    def _assignment(self, node: Simple) -> bool:
        found = _ASSIGNMENT.match(self.text, self.at)
        if not found:
            return False
        self.at = found.end()
        if self.accept("("):
            items = self._words()
            while self.peek() == "\n":
                self.skip_lines()
                items += self._words()
            self.close(")")
            node.assignments.append((found[1] + "[@]", items, bool(found[3])))
        else:
            node.assignments.append((found[1] + (found[2] or ""), [self.word()], bool(found[3])))
        return True

    def _redirection(self, into: list[Redirection]) -> bool:
        found = _REDIRECTION.match(self.text, self.at)
        if not found:
            return False
        self.at = found.end()
        self.take(_BLANK)
        start = self.at
        redirection = Redirection(found[1], found[2], self.word())
        into.append(redirection)
        if not redirection.word:
            self.fault(f"nothing follows {found[2]}")
        elif found[2] in ("<<", "<<-"):
            written = self.text[start : self.at]
            delimiter = written.replace("'", "").replace('"', "").replace("\\", "")
            self.heredocs.append((redirection, delimiter, delimiter != written))
            redirection.word = [""]
        return True


def _literal(word: Word) -> str:
    return "".join(part for part in word if isinstance(part, str))


def _expression(words: list[Word]) -> Simple:
    node = Simple()
    node.words, node.expression = words, True
    return node
