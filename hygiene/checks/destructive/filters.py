"""Which names a `grep` or `Where-Object` lets through, if that can be told from the name alone."""

import re
from collections.abc import Callable

from hygiene.checks.destructive.patterns import fits
from hygiene.shell import Command, known
from hygiene.shell.options import options

Test = Callable[[str], bool]
_COMPARISON = r"""(?i)(?:\$_\.)?(name|fullname|extension) +-[ci]?(not|n(?=e))?(eq|e|like|match|in) +([@('"].*)"""


def regex(pattern: str, extended: bool) -> re.Pattern[str] | None:
    """None unless it is plain enough to mean the same to Python, and to match in little time."""
    if not extended:  # there, these are operators only after a backslash
        pattern = re.sub(r"(\\?)([(){}|+?])", lambda found: found[2] if found[1] else "\\" + found[2], pattern)
    risky = r"\)[*+?{]|\[[:\[]|\\[<>\d]|\(\?|--|&&|\|\||~~"
    if not known(pattern) or len(pattern) > 200 or re.search(risky, pattern) or len(re.findall(r"[*+?{]", pattern)) > 3:
        return None
    try:
        return re.compile(pattern, re.IGNORECASE)
    except re.error:
        return None


def name_test(command: Command) -> Test | None:
    if command.name in ("grep", "egrep"):
        given = options(command.args, "-e")
        extended = command.name == "egrep" or given.has("-E", "-P")
        texts = given.values("-e") or given.operands[:1]
        found = [regex(re.escape(text) if given.has("-F") else text, extended or given.has("-F")) for text in texts]
        # Of a listing, only the names are known: not the folder before them, nor git's status letters.
        if not found or None in found or (command.feeder and command.feeder.name == "git" and "^" in "".join(texts)):
            return None

        def passes(name: str) -> bool:
            forms = (name, f"./{name}", f"{name}/")
            return any(pattern.search(form) for pattern in found if pattern for form in forms)

        return (lambda name: not passes(name)) if given.has("-v") else passes
    if command.name.startswith(("where", "?")):
        return _condition(command.text.partition(" ")[2].strip("{} \n"))
    return None


def _condition(text: str) -> Test | None:
    """Comparisons joined by -and or by -or. One that is not about the name may be true."""
    if re.search(r"(?i)-not\b|!", text) or (re.search(r"(?i) -or ", text) and re.search(r"(?i) -and ", text)):
        return None
    tests = [_comparison(piece.strip()) for piece in re.split(r"(?i) -(?:and|or) ", text)]
    joined = any if re.search(r"(?i) -or ", text) else all
    return (lambda name: joined(not test or test(name) for test in tests)) if any(tests) else None


def _comparison(text: str) -> Test | None:
    if re.fullmatch(r"(?i)(?:\$_\.)?length -eq 0", text):
        return lambda name: False  # what is empty holds nothing to lose
    found = re.fullmatch(_COMPARISON, text.removeprefix("("))
    values = re.findall(r"""['"]([^'"]*)['"]""", found[4]) if found else []
    if not (found and values) or re.search(r"\$\w", found[4]):
        return None
    member, negated, operator = found[1].lower(), bool(found[2]), found[3].lower()
    pattern = regex(values[0], True) if operator == "match" else None
    if (operator == "match" and not pattern) or (member == "fullname" and operator not in ("match", "like")):
        return None

    def test(path: str) -> bool:
        forms = _forms(path.lower(), member)
        if pattern:
            return any(map(pattern.search, forms)) != negated
        return any(fits(form, value.lower()) for form in forms for value in values) != negated

    return test


def _forms(path: str, member: str) -> list[str]:
    """What a file's `Name`, `Extension` or `FullName` may be."""
    name = path.rpartition("/")[2]
    if member == "name":
        return [name]
    if member == "extension":
        return ["." + name.rpartition(".")[2] if "." in name else ""]
    return [f"/{path}", f"/{path}".replace("/", "\\")]
