"""Whether a `find` expression may act on a path. A test that needs more than the name and type may go either way."""

from hygiene.checks.destructive import zones
from hygiene.checks.destructive.patterns import fits

_ACTIONS = ("-print", "-print0", "-printf", "-delete")
_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_BARE = (  # the tests, actions and options that take no value
    *("-prune", "-empty", "-depth", "-xdev", "-mount", "-true", "-false", "-ls", "-print", "-print0", "-delete"),
    *("-follow", "-readable", "-writable", "-executable", "-nouser", "-nogroup", "-daystart", "-quit"),
)
# An expression gives the set of its possible outcomes.
_EITHER = frozenset((True, False))
_YES, _NO = frozenset((True,)), frozenset((False,))
_MAX_TERMS = 200
_OTHER = "\0"  # stands for a name that no pattern singles out


def _starts_and_expression(args: list[str]) -> tuple[list[str], list[str]]:
    first = next((at for at, arg in enumerate(args) if arg not in ("-H", "-L", "-P", "-E", "-x")), 0)
    args = args[first:]
    count = next((at for at, arg in enumerate(args) if arg.startswith("-") or arg in ("(", "!")), len(args))
    return args[:count] or ["."], args[count:]


def _terms(expression: list[str]) -> list[tuple[str, str]]:
    """Each test, action and operator, with its value if it takes one."""
    terms = []
    rest = iter(expression)
    for arg in rest:
        if arg in _RUNS:
            next((word for word in rest if word in (";", "+")), None)  # skips the command that it runs
        takes_value = arg.startswith("-") and arg not in (*_BARE, *_RUNS, "-o", "-or", "-a", "-and", "-not")
        terms.append((arg, next(rest, "") if takes_value else ""))
    return terms


class Finder:
    """The arguments of one `find` command."""

    def __init__(self, args: list[str]) -> None:
        self.extended = "-E" in args or any(arg.endswith(("extended", "egrep")) for arg in args)
        self.starts, expression = _starts_and_expression(args)
        self.terms = _terms(expression)
        depths = {name: int(value) for name, value in self.terms if name.endswith("depth") and value.isdecimal()}
        self.depths = range(depths.get("-mindepth", 0), depths.get("-maxdepth", 999) + 1)
        self.deletes = ("-delete", "") in self.terms
        self.acts = ("-delete",) if self.deletes else _ACTIONS
        if len(self.terms) > _MAX_TERMS:
            self.terms = []
        if not any(name in self.acts for name, _ in self.terms):
            self.terms = [("(", ""), *self.terms, (")", ""), (self.acts[0], "")]

    @property
    def names(self) -> list[str]:
        """The patterns of which a name must match one; empty if others may be taken too."""
        if self._takes_other_names():
            return []
        return [value for name, value in self.terms if name in ("-name", "-iname", "-path", "-ipath", "-wholename")]

    @property
    def only_caches(self) -> bool:
        patterns = [name for name in self.names if self._selects(name.replace("*", "x"), name, None)]
        if any(name.endswith("regex") for name, _ in self.terms):
            return False  # it gives no names to go by
        return all(map(zones.is_cache, patterns)) if patterns else not (self.names or self._takes_other_names())

    def _takes_other_names(self) -> bool:
        return any(self._selects(_OTHER, _OTHER, is_folder) for is_folder in (False, True))

    def takes(self, start: str, inside: str, is_folder: bool, recursive: bool) -> bool:
        """Whether a path below `start` goes, by itself or with a folder above it."""
        parts = inside.split("/") if inside else []
        for depth in range(len(parts) + 1):
            last = depth == len(parts)
            written = "/".join([start.rstrip("/"), *parts[:depth]])
            chosen = self._selects(written, written.rpartition("/")[2], is_folder or not last)
            if chosen and depth in self.depths and (last or recursive):
                return True
            if self._pruned and not self._guessed and depth in self.depths:
                break
        return False

    def _selects(self, path: str, name: str, is_folder: bool | None) -> bool:
        """Evaluate the expression for one path, and say whether an action may be reached."""
        self._subject = path, name, is_folder
        self._at = 0
        self._acted = self._pruned = self._guessed = False
        while self._at < len(self.terms):
            self._alternatives(True)
            self._at += 1
        return self._acted

    def _next(self) -> str:
        return self.terms[self._at][0] if self._at < len(self.terms) else ")"

    def _alternatives(self, live: bool) -> frozenset[bool]:
        result = self._conjunction(live)
        while self._next() in ("-o", "-or"):
            self._at += 1
            other = self._conjunction(live and False in result)
            result = (result & _YES) | other if False in result else result
        return result

    def _conjunction(self, live: bool) -> frozenset[bool]:
        result = _YES
        while self._next() not in (")", "-o", "-or"):
            other = self._term(live and True in result)
            result = (result & _NO) | other if True in result else result
        return result

    def _term(self, live: bool) -> frozenset[bool]:
        name, value = self.terms[self._at]
        self._at += 1
        if name in ("!", "-not") and self._next() != ")":
            return frozenset(not outcome for outcome in self._term(live))
        if name == "(":
            result = self._alternatives(live)
            self._at += 1
            return result
        self._acted |= live and name in self.acts
        self._pruned |= live and name == "-prune"
        outcome = self._test(name, value)
        self._guessed |= live and outcome is None
        return _EITHER if outcome is None else frozenset((outcome,))

    def _test(self, test: str, value: str) -> bool | None:
        path, name, is_folder = self._subject
        if test in ("-name", "-path", "-wholename"):
            return fits(name if test == "-name" else path, value)
        if test in ("-iname", "-ipath"):
            return fits((name if test == "-iname" else path).lower(), value.lower())
        if test in ("-regex", "-iregex"):
            from hygiene.checks.destructive.filters import regex

            pattern = regex(value, extended=self.extended)
            return bool(pattern.fullmatch(path)) if pattern else None
        if test in ("-type", "-xtype"):
            if is_folder is None:
                return None
            return ("d" if is_folder else "f") in value
        if test in ("-empty", "-false") or (test, value) == ("-size", "0"):
            return False  # what is empty holds nothing to lose
        always = (*_ACTIONS, "-prune", "-a", "-and", "-true", "-depth", "-maxdepth", "-mindepth", "-xdev")
        return True if test in always else None
