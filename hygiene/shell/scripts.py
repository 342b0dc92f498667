"""The deletions and commands in plain Python, JavaScript, Perl and Ruby one-liners, as the commands that they equal.

The text is read as tokens, so a call inside a string or a comment is not one. A value is followed only through
literals, simple assignments and the usual path helpers; any other is a hole.
"""

import re

from hygiene.shell.bash_words import unescape
from hygiene.shell.command import Command, known
from hygiene.shell.options import options

_TREES = ("rmtree", "remove_tree", "rm_rf", "rm_r", "removeSync", "emptyDirSync", "rimrafSync", "remove_dir")
_FILES = ("remove", "unlink", "unlinkSync", "rm", "rmSync", "rmdirSync", "rm_f")
_SHELLS = ("system", "popen", "exec", "execSync", "getoutput")
_SPAWNS = ("run", "call", "check_call", "check_output", "Popen", "spawn", "spawnSync", "execFile", "execFileSync")
_WRITES = ("open", "write_text", "write_bytes", "writeFileSync", "writeFile")
_QUERIES = ("execute", "executescript")
_PATHS = ("Path", "str", "join", "resolve", "abspath", "realpath", "expanduser", "expandvars", "expand_path")
_CALLS = frozenset((*_TREES, *_FILES, *_SHELLS, *_SPAWNS, *_WRITES, *_QUERIES))
_WORTH_READING = r"rm|remove|unlink|emptyDir|system|popen|exec|subprocess|spawn|open|write"
_TOKEN = r'''(?s)[rbfRBF]{0,2}(?:""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)'''
_TOKEN += r"|`[^`]*+`?|(?:#|//)[^\n]*|[\w$]+|\S|\n"
_WINDOW = 120  # tokens in one call

Call = str | list[str]  # a line for the shell, or a command's words


def calls(command: Command) -> list[Call]:
    python = command.name.startswith("py")
    flags = ("-c",) if python else ("-e", "-E", "--eval", "--print", *(("-p",) if "node" in command.name else ()))
    valued = "-m -W -X" if python else "-M -r -I"
    given = options(command.args, " ".join((*flags, valued)), stop_at_operand=True)
    source = given.value(*flags)
    if source is None and not given.has("-m"):
        source = command.stdin if given.operands[:1] in ([], ["-"]) else None
    if not source or not re.search(_WORTH_READING, source):
        return []
    return _Program(command, source).calls()


class _Program:
    def __init__(self, command: Command, source: str) -> None:
        self.command = command
        self.tokens = [token for token in re.findall(_TOKEN, source) if not token.startswith(("#", "//"))]
        self.names: dict[str, str] = {}
        self.client = ["psql", "-c"]
        self.reads = any(token.startswith(("read", "load", "safe_load", "parse")) for token in self.tokens)
        self.reads |= self.tokens.count("open") > 1

    def calls(self) -> list[Call]:
        found: list[Call] = []
        tokens = self.tokens
        for at in [at for at, token in enumerate(tokens[:-3]) if token == "for" and tokens[at + 2] == "in"][:100]:
            self._loop(tokens[at + 1], _split(tokens[at + 3 : at + _WINDOW], (":", "if", "\n"))[0])
        for at, token in enumerate(tokens[:-1]):
            if tokens[at + 1] == "=" and tokens[at - 1] not in ("(", ",", ".") and len(self.names) < 500:
                self.names[token] = self._value(_split(tokens[at + 2 : at + _WINDOW], (";", "\n"))[0])
            elif token == "connect" and tokens[at - 2] in ("sqlite3", "duckdb"):
                self.client = ["sqlite3", self._value(_split(tokens[at + 2 : at + _WINDOW], (",",))[0])]
            elif token in _CALLS and len(found) < 500:
                bracket = tokens[at + 1] == "("
                if bracket or (_is_string(tokens[at + 1]) and self.command.name in ("perl", "ruby")):
                    rest = [token for token in tokens[at + 1 + bracket : at + _WINDOW] if token != "\n"]
                    found += self._call(at, _split(rest, (",",) if bracket else (",", ";")))
        return found

    def _loop(self, name: str, items: list[str]) -> None:
        """Over a list of literals or a glob. It is read first, since a comprehension names it after its use."""
        if items[:1] in (["["], ["("]):
            choices = tuple(self._value(item) for item in _split(items[1:], (",",)) if item)
        elif items[:1] == ["glob"] and "(" in items:
            choices = (self._value(_split(items[items.index("(") + 1 :], (",",))[0]),)
            self.command.line.globs.update(choices)
        else:
            return
        self.names[name] = self.command.line.hole("choice", name, choices=choices)

    def _call(self, at: int, arguments: list[list[str]]) -> list[Call]:
        name, first = self.tokens[at], arguments[0]
        owner = self.tokens[at - 2] if self.tokens[at - 1] == "." else ""
        if name in _SHELLS or name in _SPAWNS:
            if name == "exec" and self.command.name.startswith("py"):
                return []
            words = [self._item(part) for part in arguments[:2] if part[:1] == ["["] or part is first]
            flat = [word for group in words for word in group]
            if not flat or not known(flat[0][:1]):
                return []
            return [flat[0] if len(flat) == 1 else flat]
        if name in _QUERIES:
            return [[*self.client, self._value(first)]]
        if name in _WRITES:  # a program that also reads is taken to be editing
            mode = self._value(arguments[1][-1:]) if name == "open" and arguments[1:] else "" if name == "open" else "w"
            file = self._receiver(at - 1) if name.startswith("write_") else first
            return [["tee", "--", self._value(file)]] if mode.startswith("w") and not self.reads else []
        if name == "unlink" and (not first or first[0] == "missing_ok"):
            first = self._receiver(at - 1)
        elif name == "remove" and owner not in ("os", "fs", "fse", ")"):
            return []
        recursive = name in _TREES or any("recursive" in argument for argument in arguments[1:])
        return [["rm", "-rf" if recursive else "-f", "--", self._value(first)]] if first else []

    def _receiver(self, dot: int) -> list[str]:
        start = dot - 1
        if self.tokens[start] == ")":
            opening = [at for at in range(max(dot - 12, 1), dot) if self.tokens[at] == "("]
            start = opening[-1] - 1 if opening else start
        return self.tokens[start:dot]

    def _item(self, tokens: list[str]) -> list[str]:
        if tokens[:1] == ["["]:
            return [self._value(item) for item in _split(tokens[1:], (",",)) if item]
        return [self._value(tokens[:1] if tokens[1:] == [".", "split", "(", ")"] else tokens)]

    def _value(self, tokens: list[str], depth: int = 0) -> str:
        value = self._resolve(tokens, depth) if tokens and depth < 6 else None
        return value if value is not None and len(value) < 4096 else self.command.line.hole("opaque", "…")

    def _resolve(self, tokens: list[str], depth: int) -> str | None:
        for operator, glue in (("+", ""), ("/", "/")):
            if len(pieces := _split(tokens, (operator,))) > 1:
                return glue.join(self._value(piece, depth + 1) for piece in pieces)
        if len(tokens) == 1:
            return self._string(tokens[0]) if _is_string(tokens[0]) else self.names.get(tokens[0])
        text = re.sub(r"require\(.[\w:]+.\)|__import__\(.\w+.\)", "", "".join(tokens))
        if re.fullmatch(
            r"""[\w.]*(?:home(?:dir)?(?:\(\))?|env\w*(?:\.get)?\W{1,2}(?:HOME|USERPROFILE)\W{0,2})""", text
        ):
            return self._home()
        if re.fullmatch(r"[\w.]*cwd\(\)", text):
            return "."
        if re.fullmatch(r"[\w.]*(?:mkdtemp\w*|gettempdir|tmpdir)\(.*\)", text):
            return "/tmp/" + self.command.line.hole("fresh", "XXXXXX")
        if text.endswith((".expanduser()", ".resolve()")):
            return self._value(tokens[:-4], depth + 1).replace("~", self._home(), 1)
        for at, token in enumerate(tokens[:-1]):
            if token in _PATHS and tokens[at + 1] == "(" and tokens[-1] == ")":
                path = "/".join(self._value(part, depth + 1) for part in _split(tokens[at + 2 :], (",",)))
                return self._home() + path[1:] if token.startswith("expand") and path.startswith("~") else path
        return None

    def _home(self) -> str:
        return self.command.line.home or self.command.line.hole("opaque", "~")

    def _string(self, token: str) -> str:
        body = token.lstrip("rbfRBF")
        prefix, width = token[: len(token) - len(body)].lower(), 3 if body[:3] in ('"""', "'''") else 1
        text = body[width:-width] if "r" in prefix else unescape(body[width:-width])
        if "f" in prefix or body[0] == "`":
            return re.sub(r"\$?\{([^{}]*)\}", lambda found: self._value([found[1] or " "]), text)
        return text


def _is_string(token: str) -> bool:
    return token.lstrip("rbfRBF")[:1] in ("'", '"', "`")


def _split(tokens: list[str], separators: tuple[str, ...]) -> list[list[str]]:
    """At the separators outside brackets, up to the first bracket that closes without having opened."""
    pieces: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in "([{") - (token in ")]}")
        if depth < 0:
            break
        if depth == 0 and token in separators:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces
