"""Words -> strings: braces, `~`, variables, substitutions and splitting."""

import re

from hygiene.shell.command import LIST, Line, known
from hygiene.shell.scope import Scope
from hygiene.shell.syntax import MAX_EXPANSION, MAX_ITEMS, Bare, Opaque, Substitution, TooBig, Variable, Word

_LIVE = re.compile(r"[{~*?\[(\x1f]")
_NEVER_EMPTY = frozenset(
    ("$", "RANDOM", "PPID", "BASHPID", "UID", "USER", "USERNAME", "HOSTNAME", "?", "#", "!", "PID")
)


class Expander:
    def __init__(self) -> None:
        self.line = Line()
        self.spent = 0

    def substitute(self, part: Substitution, scope: Scope) -> str:
        raise NotImplementedError

    def spend(self, size: int) -> None:
        self.spent += size
        if self.spent > MAX_EXPANSION:
            raise TooBig(f"it expands to more than {MAX_EXPANSION:,} characters")

    def fields(self, words: list[Word], scope: Scope) -> list[str]:
        made: list[str] = []
        for word in words:
            if len(word) == 1 and isinstance(only := word[0], str) and not _LIVE.search(only):
                made.append(str(only))
            elif scope.dialect == "bash":
                for variant in self._braces(word):
                    made += self._split(variant, scope)
            else:
                made.append(text := self.text(word, scope))
                self.line.globs.update(item for item in text.split(LIST) if "*" in item or "?" in item)
        return made

    def text(self, word: Word, scope: Scope) -> str:
        """One string, as in an assignment."""
        return "".join([self._value(part, scope) for part in self._tilde(word, scope)])

    def _split(self, word: Word, scope: Scope) -> list[str]:
        fields, started, glob = [""], False, False
        for part in self._tilde(word, scope):
            value = self._value(part, scope)
            loose = isinstance(part, Variable | Substitution) and not part.quoted
            if loose or isinstance(part, Bare):
                glob = (
                    glob
                    or "*" in value
                    or "?" in value
                    or "[" in value
                    or (value[:1] == "(" and fields[-1][-1:] == "!")
                )
            elif isinstance(part, Variable) and "*" in value and self.line.globs:
                glob = glob or any(item in self.line.globs for item in (*value.split(LIST), *scope.variables.values()))
            if loose:
                first, *rest = re.split(r"[ \t\n\x1f]+", value)
            else:
                first, *rest = value.split(LIST) if isinstance(part, Variable) else [value]
                started = True
            fields[-1] += first
            fields += rest
        if fields[1:] or not started:
            fields = [field for field in fields if field]
        if glob:
            self.line.globs.update(fields)
        return fields

    def _tilde(self, word: Word, scope: Scope) -> Word:
        first = word[0] if word else ""
        if not (isinstance(first, Bare) and first.startswith("~")) or scope.dialect == "cmd":
            return word
        user, slash, rest = first[1:].replace("\\", "/").partition("/")
        home = self._lookup("HOME", scope) or self.line.hole("opaque", "~")
        if user in ("+", "-"):
            home = self._lookup("PWD" if user == "+" else "OLDPWD", scope) or self.line.hole("opaque", first[:2])
        elif user:
            home = "/root" if user == "root" else f"{home.rpartition('/')[0] or '/home'}/{user}"
        return [home, Bare(slash + rest), *word[1:]] if slash or not word[1:] else word

    def _value(self, part: str | Variable | Substitution | Opaque, scope: Scope) -> str:
        if isinstance(part, str):
            return part
        if isinstance(part, Opaque):
            self.text(part.parts, scope)
            return self.line.hole("opaque", part.text)
        value = self._variable(part, scope) if isinstance(part, Variable) else self.substitute(part, scope)
        self.spend(len(value))
        return value

    def _lookup(self, name: str, scope: Scope) -> str | None:
        if name == "PWD" or (name == "CD" and scope.dialect == "cmd"):
            return scope.place or None
        if name in ("*", "@"):
            return scope.variables.get("@")
        if name.isdecimal():
            items = [scope.variables.get("0", ""), *scope.variables.get("@", "").split(LIST)]
            return items[int(name)] if "@" in scope.variables and len(name) < 5 and int(name) < len(items) else None
        name, _, index = name.removesuffix("]").partition("[")
        value = scope.variables.get(name)
        if value is None or index in ("@", "*") or scope.dialect != "bash":
            return value
        items = value.split(LIST)
        if index and not (index.isdecimal() and len(index) < 5 and int(index) < len(items)):
            return self.line.hole("choice", f"${name}", choices=tuple(items))
        return items[int(index or 0)]

    def _variable(self, part: Variable, scope: Scope) -> str:
        value, op = self._lookup(part.name, scope), part.op.lstrip(":")
        missing = value is None or (not value and part.op.startswith(":"))
        if op in ("-", "=") and missing:
            value = self.text(part.argument, scope)
            if op == "=":
                scope.variables[part.name] = value
        elif op == "+":
            return "" if missing else self.text(part.argument, scope)
        elif value is None or (op == "?" and missing):
            if part.name in _NEVER_EMPTY:
                return self.line.hole("fresh", part.text)
            value = self.line.hole("opaque" if op == "?" or scope.nounset else "variable", part.text)
            if op == "?":
                scope.variables[part.name] = value
        elif op and op[0] in "#%/":
            edited = _edit(value, op, self.text(part.argument, scope)) if known(value) else None
            if edited is None:
                return value if op + self.text(part.argument, scope) == "%/" else self.line.hole("opaque", part.text)
            return edited
        return value

    def _braces(self, word: Word) -> list[Word]:
        if not any(isinstance(part, Bare) and "{" in part for part in word):
            return [word]
        pieces: Word = []
        for part in word:
            pieces += map(Bare, filter(None, re.split(r"([{,}])", part))) if isinstance(part, Bare) else [part]
        done: list[Word] = []
        waiting = [pieces]
        while waiting:
            self.spend(20 * len(waiting[-1]))
            variants = _first_brace(current := waiting.pop())
            if variants is None:
                done.append(_rejoined(current))
            else:
                waiting += reversed(variants)
            if len(done) + len(waiting) > MAX_ITEMS:
                if (fewer := _without_numbers(pieces)) is not None:
                    return self._braces(fewer)
                start = next(at for at, part in enumerate(pieces) if part == "{")
                return [[*pieces[:start], Bare("*")]]
        return done


def _without_numbers(pieces: Word) -> Word | None:
    """With a glob for each range of numbers; None if there is no range."""
    word = [
        Bare(re.sub(r"\{\d{1,9}\.\.\d{1,9}\}", "[0-9]*", part)) if isinstance(part, Bare) else part
        for part in _rejoined(pieces)
    ]
    return None if word == _rejoined(pieces) else word


def _first_brace(pieces: Word) -> list[Word] | None:
    opened: list[list[int]] = []
    best: list[int] = []
    for at, part in enumerate(pieces):
        if not isinstance(part, Bare):
            continue
        if part == "{":
            opened.append([at])
        elif part == "," and opened:
            opened[-1].append(at)
        elif part == "}" and opened:
            marks = [*opened.pop(), at]
            if (marks[2:] or (at == marks[0] + 2 and _range(pieces[at - 1]))) and (not best or marks[0] < best[0]):
                best = marks
    if not best:
        return None
    middles = [pieces[best[at] + 1 : best[at + 1]] for at in range(len(best) - 1)]
    if not best[2:]:
        middles = [[item] for item in _range(middles[0][0])]
    return [[*pieces[: best[0]], *middle, *pieces[best[-1] + 1 :]] for middle in middles]


def _range(part: object) -> list[str]:
    found = re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})|([a-zA-Z])\.\.([a-zA-Z])", part) if isinstance(part, Bare) else None
    if not found:
        return []
    first, last = (int(found[1]), int(found[2])) if found[1] else (ord(found[3]), ord(found[4]))
    numbers = range(first, last + 1) if first <= last else range(first, last - 1, -1)
    width = len(found[1]) if found[1] and found[1][0] == "0" else 0
    return [str(number).zfill(width) if found[1] else chr(number) for number in numbers[: MAX_ITEMS + 1]]


def _rejoined(pieces: Word) -> Word:
    word: Word = []
    for part in pieces:
        if word and isinstance(part, Bare) and isinstance(word[-1], Bare):
            word[-1] = Bare(word[-1] + part)
        else:
            word.append(part)
    return word


def _edit(value: str, op: str, pattern: str) -> str | None:
    """`${x#…}`, `${x%…}` and `${x/…/…}`."""
    from fnmatch import fnmatchcase

    if len(value) > 400 or len(pattern) > 100:
        return None
    if op[0] == "/":
        old, _, new = pattern.partition("/")
        return None if re.search(r"[*?\[#%]|^$", old) else value.replace(old, new, -1 if op == "//" else 1)
    sizes = range(len(value) + 1)
    for size in reversed(sizes) if op[1:] else sizes:
        cut = size if op[0] == "#" else len(value) - size
        if fnmatchcase(value[:cut] if op[0] == "#" else value[cut:], pattern):
            return value[cut:] if op[0] == "#" else value[:cut]
    return value
