"""The deletions and commands in plain Python, JavaScript, Perl and Ruby one-liners, as the commands that they equal.

The text is read as tokens, so a call inside a string or a comment is not one. A value is followed only through
literals, simple assignments and the usual path helpers; any other is a hole.
"""

import re
from collections.abc import Iterator

from hygiene.shell.bash_words import unescape
from hygiene.shell.command import Command, known
from hygiene.shell.options import options

_TREES = (
    *("rmtree", "remove_tree", "rm_rf", "rm_r", "remove_dir"),
    *("removeSync", "emptyDir", "emptyDirSync", "rimraf", "rimrafSync"),
)
_FILES = ("remove", "unlink", "unlinkSync", "rm", "rmSync", "rmdirSync", "rmdir", "rm_f", "delete", "sync")
_SHELLS = ("system", "popen", "exec", "execSync", "getoutput")
_SPAWNS = ("run", "call", "check_call", "check_output", "Popen", "spawn", "spawnSync", "execFile", "execFileSync")
_WRITES = ("open", "write_text", "write_bytes", "writeFileSync", "writeFile")
_QUERIES = ("execute", "executescript", "exec_driver_sql", "query", "$executeRawUnsafe")
_COPIES = ("copy", "copy2", "copyfile", "copyFileSync")
# Database libraries' calls that empty something, as the client's command that does the same.
_WIPES = {
    **{name: ["redis-cli", "flushall"] for name in ("flushall", "flushdb", "flushAll", "flushDb")},
    **{name: ["mongosh", ".dropDatabase()"] for name in ("drop_database", "dropDatabase", "drop_collection")},
}
_EMPTIES = ("drop_all", "delete_all", "destroy_all", "deleteMany", "delete_many")
# Names too common to mean a deletion unless they are called on one of these.
_OWNERS = {"remove": ("os", "fs", "fse", "Deno", ")", ""), "delete": ("File",), "sync": ()}
_LISTERS = ("glob", "iglob", "rglob", "iterdir", "listdir")
_PATHS = ("Path", "str", "text", "join", "resolve", "abspath", "realpath", "expanduser", "expandvars", "expand_path")
_CALLS = frozenset((*_TREES, *_FILES, *_SHELLS, *_SPAWNS, *_WRITES, *_QUERIES, *_COPIES))
_WORTH_READING = r"rm|remove|unlink|emptyDir|system|popen|exec|subprocess|spawn|open|write|rimraf|copy|query"
_WORTH_READING += r"|flush|drop|delete|destroy"
_TOKEN = r'''(?s)[rbfRBF]{0,2}(?:""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)'''
_TOKEN += r"|`[^`]*+`?|(?:#|//)[^\n]*|[\w$]+|\S|\n"
_WINDOW = 120  # tokens in one call

Call = tuple[str | list[str], str]  # a line for the shell or a command's words, and the folder that it runs in


def calls(command: Command) -> list[Call]:
    python = command.name.startswith("py")
    for subcommand in ("runner", "shell", "eval"):  # of Rails, Django and Deno
        if subcommand in command.args[:2] and (not python or command.args[0].endswith("manage.py")):
            code = command.args[-1] if command.args[-1] != subcommand else command.stdin
            return _Program(command, code or "", []).calls()
    flags = ("-c",) if python else ("-e", "-E", "--eval", "--print", *(("-p",) if "node" in command.name else ()))
    flags = ("-r",) if command.name == "php" else flags
    valued = "-m -W -X" if python else "-M -r -I --input-type"
    args = ["-p" if arg == "-pe" and "node" in command.name else arg for arg in command.args]
    given = options(args, " ".join((*flags, valued)), stop_at_operand=True)
    source = given.value(*flags)
    if source is None and not given.has("-m"):
        source = command.stdin if given.operands[:1] in ([], ["-"]) else None
    if not source or not re.search(_WORTH_READING, source):
        return []
    return _Program(command, source, [word for word in given.operands if word != "-"]).calls()


class _Program:
    def __init__(self, command: Command, source: str, arguments: list[str]) -> None:
        self.command, self.arguments = command, arguments
        self.folder = "."
        self.tokens = [token for token in re.findall(_TOKEN, source) if not token.startswith(("#", "//"))]
        self.names: dict[str, str] = {}
        self.client = ["psql", "-c"]
        self.reads = any(token.startswith(("read", "load", "safe_load", "parse")) for token in self.tokens)
        self.reads |= self.tokens.count("open") > 1

    def calls(self) -> list[Call]:
        found: list[Call] = []
        tokens = self.tokens
        for at in [at for at, token in enumerate(tokens[:-3]) if token == "for" and tokens[at + 2] == "in"][:100]:
            items = _split(tokens[at + 3 : at + _WINDOW], (":", "if", "\n"))[0]
            after = [token for token in tokens[at + 3 + len(items) :][:4] if token not in (":", "\n")]
            self._loop(tokens[at + 1], items, filtered=after[:1] == ["if"])
        for at, token in enumerate(tokens[:-1]):
            if tokens[at + 1] == "=" and tokens[at - 1] not in ("(", ",", ".") and len(self.names) < 500:
                self.names[token] = self._value(_split(tokens[at + 2 : at + _WINDOW], (";", "\n"))[0])
            elif token == "connect" and tokens[at - 2] in ("sqlite3", "duckdb"):
                self.client = ["sqlite3", self._first_argument(at)]
            elif token == "create_engine":
                address = self._first_argument(at)
                self.client = (
                    ["sqlite3", address[len("sqlite:///") :]] if address.startswith("sqlite://") else self.client
                )
            elif token in ("Database", "DatabaseSync") and tokens[at + 1] == "(":
                self.client = ["sqlite3", self._first_argument(at)]
            elif token == "chdir" and tokens[at + 1] == "(":
                self.folder = self._below(self._first_argument(at))
            elif token in _CALLS and len(found) < 500:
                bracket = tokens[at + 1] == "("
                if bracket or (_is_string(tokens[at + 1]) and self.command.name in ("perl", "ruby")):
                    rest = [token for token in tokens[at + 1 + bracket : at + _WINDOW] if token != "\n"]
                    arguments = _split(rest, (",",) if bracket else (",", ";"))
                    moved = [self._value(one[2:]) for one in arguments if one[:2] == ["cwd", "="]]
                    found += [(call, self._below("".join(moved) or ".")) for call in self._call(at, arguments)]
        return found + [(words, ".") for words in self._wipes()][:500]

    def _first_argument(self, at: int) -> str:
        """Of the call whose name is the token at an index."""
        return self._value(_split(self.tokens[at + 2 : at + _WINDOW], (",",))[0])

    def _below(self, folder: str) -> str:
        return folder if self.folder == "." or folder.startswith("/") else f"{self.folder}/{folder}"

    def _wipes(self) -> Iterator[list[str]]:
        tokens = self.tokens
        for at, token in enumerate(tokens):
            if at < 2 or tokens[at - 1] != ".":
                continue
            if token in _WIPES:
                yield _WIPES[token]
            elif token == "delete" and tokens[at - 6 : at - 2] == ["objects", ".", "all", "("]:
                yield [*self.client, f"delete from {tokens[max(at - 8, 0)]}"]
            elif token in _EMPTIES and tokens[at - 2] != ")":
                after = "".join(tokens[at + 1 : at + 5])
                if token == "drop_all" or after.startswith(("()", "({})")) or (after[:1] != "(" and "_all" in token):
                    yield [*self.client, f"delete from {tokens[at - 2]}"]

    def _loop(self, name: str, items: list[str], filtered: bool) -> None:
        """Over a list of literals or a glob. It is read first, since a comprehension names it after its use."""
        if items[:1] in (["["], ["("]):
            choices = tuple(self._value(item) for item in _split(items[1:], (",",)) if item)
        elif listers := [at for at, token in enumerate(items[:-1]) if token in _LISTERS and items[at + 1] == "("]:
            at = listers[0]
            given = _split(items[at + 2 :], (",",))[0]
            if items[at] == "listdir":  # bare names, which mean something only in the working folder
                pattern = "*" if not given or self._value(given) == "." else self._value([])
            else:
                start = "" if items[0] == "glob" or at < 2 else self._value(items[: at - 1]) + "/"
                pattern = start + ("**/" if items[at] == "rglob" else "") + (self._value(given) if given else "*")
            if (filtered and pattern.endswith("*")) or not known(pattern):
                return
            choices = (pattern,)
            self.command.line.globs.update(choices)
        else:
            return
        self.names[name] = self.command.line.hole("choice", name, choices=choices)

    def _call(self, at: int, arguments: list[list[str]]) -> list[str | list[str]]:
        name, first = self.tokens[at], arguments[0]
        first = first[2:] if first[:2] == ["path", "="] else first
        owner = self.tokens[at - 2] if self.tokens[at - 1] == "." else ""
        if name in _SHELLS or name in _SPAWNS:
            if name == "exec" and self.client[0] == "sqlite3":
                return [[*self.client, self._value(first)]]
            if name == "exec" and (self.command.name.startswith("py") or owner == "/"):
                return []
            words = [self._item(part) for part in arguments[:2] if part[:1] == ["["] or part is first]
            flat = [word for group in words for word in group]
            if not flat or not known(flat[0][:1]):
                return []
            return [flat[0] if len(flat) == 1 else flat]
        if name in _QUERIES:
            return [[*self.client, self._value(first)]]
        if name in _COPIES:
            copies = owner in ("shutil", "fs", ")") and arguments[1:]
            return [["cp", "--", self._value(first), self._value(arguments[1])]] if copies else []
        if name in _WRITES:  # a program that also reads is taken to be editing
            mode = self._value(arguments[1][-1:]) if name == "open" and arguments[1:] else "" if name == "open" else "w"
            file = self._receiver(at - 1) if name.startswith("write_") else first
            return [["tee", "--", self._value(file)]] if mode.startswith("w") and not self.reads else []
        if name == "unlink" and (not first or first[0] == "missing_ok"):
            first = self._receiver(at - 1)
        elif name == "sync" and "rimraf" in "".join(self.tokens[max(at - 3, 0) : at]):
            name = "rimraf"
        elif name in _OWNERS and owner not in _OWNERS[name]:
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
        if found := re.fullmatch(r"\w*\.?argv\[([1-9])\]", text):
            return next(iter(self.arguments[int(found[1]) - 1 :]), None)
        if text.endswith(".parent"):
            return self._value(tokens[:-2], depth + 1) + "/.."
        if re.match(r"[\w.]*dirname\(", text):
            return self._value(tokens[tokens.index("(") + 1 : -1], depth + 1) + "/.."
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
