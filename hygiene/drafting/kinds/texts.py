"""Orders about what is written in files: "no `console.log`", "never use `unwrap()` outside tests", "English only"."""

import re
from collections.abc import Iterator

from hygiene.config import globs
from hygiene.drafting import code
from hygiene.drafting.grammar import Clause, demands, has, is_conditional, prohibitions, whole
from hygiene.drafting.kinds.commands import rejected
from hygiene.drafting.orders import CODES, Order
from hygiene.drafting.scripts import Scripts
from hygiene.drafting.sketch import ALL_BUT_PROSE, LANGUAGES, PROSE, Sketch, sketch

EMOJI = r"[\U0001F300-\U0001FAFF\u2705\u274C\u2728]"
_OTHER_SCRIPTS = r"[\u0400-\u04FF\u0600-\u06FF\u3040-\u30FF\u4E00-\u9FFF\uAC00-\uD7AF]"
_TYPESCRIPT, _PYTHON, _RUST = LANGUAGES["typescript"], LANGUAGES["python"], LANGUAGES["rust"]
_SCRIPT = _TYPESCRIPT + LANGUAGES["javascript"]
_NOT_TESTS = [
    *(f"!**/{folder}/**" for folder in ("test", "tests", "__tests__", "benches", "scripts", "examples")),
    *("!*.test.*", "!*.spec.*", "!*_test.*", "!test_*"),
]
_NOT_TRANSLATIONS = [f"!**/{folder}/**" for folder in ("locale", "locales", "i18n", "translations")]
# The words for it, then the expression, a line that has it, and the files in which it means that.
_CONSTRUCTS: dict[str, tuple[str, str, list[str]]] = {
    r"any(?: types?)?": (r"(?::|\bas|<) ?any\b(?! \w)", "let a: any", _TYPESCRIPT),
    r"var": (r"^\s*var \w", "var a = 1", _SCRIPT),
    r"enums?": (r"^\s*(?:export )?(?:const )?enum \w", "enum A {}", _TYPESCRIPT),
    r"default exports?": (r"^export default\b", "export default a", _SCRIPT),
    r"print(?:\(\))?(?: statements)?": (r"(?<![\w.])print\(", "print(a)", ALL_BUT_PROSE),
    r"eval": (r"(?<![\w.])eval\(", "eval(a)", ALL_BUT_PROSE),
    r"panic": (r"\bpanic!?\(", "panic!()", [*_RUST, "*.go"]),
    r"\.?unwrap(?:\(\))?": (r"\.unwrap\(\)", "a.unwrap()", _RUST),
    r"unsafe(?: code| blocks)?": (r"\bunsafe (?:\{|fn|impl)", "unsafe {}", _RUST),
    r"(?:bare )?except:?|bare excepts?(?: clauses)?": (r"^\s*except:", "except:", _PYTHON),
    r"(?:wildcard|star) imports|from \w+ import \*": (r"^from \S+ import \*", "from a import *", _PYTHON),
    r"(?://\s*)?@ts-ignore": (r"@ts-ignore\b", "// @ts-ignore", _SCRIPT),
    r"(?:inline|dynamic) imports": (r"\bawait import\(", "await import(a)", _SCRIPT),
    r"non-null assertions?": (r"[\w)\]]!(?:\.|\[)", "a!.b", _TYPESCRIPT),
    r"require(?:\(\))?": (r"(?<![\w.])require\(", "require(a)", _SCRIPT),
    r"\.?expect\(\)": (r"\.expect\(", "a.expect(b)", _RUST),
    r"console(?:\.\*| logs?| logging)": (r"\bconsole\.\w+\(", "console.log(a)", _SCRIPT),
    r"inline styles?": (r"\bstyle=[{\"]", '<a style="b">', ["*.tsx", "*.jsx", "*.vue", "*.svelte", "*.html"]),
    r"relative imports": (r"^from \.|\bfrom ['\"]\.\.?/", "from .a import b", _PYTHON + _SCRIPT),
    r"(?:Optional|Union|List|Dict|Tuple)(?:\[.*\])?": (r"\bNAME\[", "a: NAME[int]", _PYTHON),
    r"TODOs?": (r"\bTODO\b", "# TODO", ALL_BUT_PROSE),
    r"emojis?": (EMOJI, "# Done \u2705", ["*", "!*/"]),
    r"em[- ]?dash(?:es)?": (r"\u2014", "a \u2014 b", ["*", "!*/"]),
}
_VERB = (
    r"(?:use|using|call|calling|add|adding|write|leave|commit|introduce|import|include|insert|access|read"
    r"|(?:read|access|suppress|silence) [\w ]+ (?:with|via|through|using))(?: new)?"
)
_NOUN = (
    r"(?: (?:statements?|calls?|types?|comments?|directives?|casts?|assertions?|macros?"
    r"|functions?|keyword|blocks?|annotations?|apis?|methods?|class(?:es)?|attributes?|suppressions?"
    r"|colou?rs|hooks?|decorators?|modules?|imports?|elements?|tags?|operators?|patterns|syntax|package|library))?"
)
_THING = (
    rf"(?:the |an? |raw |bare |direct |inline |plain |ad-hoc |native |deprecated )*(?P<what>{CODES}|[a-z -]+?){_NOUN}"
)
_PLACE = (
    r"(?: (?P<where>(?:in|inside|under|outside(?: of)?) .+)| for (?:\w+ )?(?:logging|debugging|output|logs)"
    r"| to (?:silence|suppress|bypass) .+|,? or (?!in )[a-z][^§]*| from (?:§\d+|typing))?"
)
_ABOUT_TESTS = r"\W*(?:writing |unit )?test(?:s|ing)(?: (?:guidelines|conventions|rules|standards|patterns))?\W*"
_LONGEST = 60  # longer code is an illustration, which nobody would write again
_DISTINCT = (
    r"\w[(!]|\w(?:\.|::)[\w*]|^[@#!]\S|^(?://|#) ?[\w@]|^(?:as|import|from|using|export|new) \S|\w-disable|^<\w+>$"
    r"|^(?::|as) any$|^interface\{\}$"
)
# Of several words, or with an operator, so that prose and other code will not hold it.
_IDENTIFIER = r"[A-Za-z]+(?:[a-z][A-Z]|_)[\w*]+|\w+(?:: | :?= |=)\S+"
_ENGLISH = (
    r"(?:always )?(?:write|keep) .*\b(?:code|comments)\b.* in english(?: only)?|(?:all )?.*\b"
    r"(?:code|comments)\b.* (?:must|should) be (?:written )?in english(?: only)?|(?:use )?english"
    r" (?:only )?(?:for|in) (?:all )?(?:code|comments).*"
)


def sketches(order: Order, scripts: Scripts) -> Iterator[Sketch]:
    if has(r"\bcommit messages?\b|\b(?:respon|repl|chat|communicat)", f"{order.lead} {order.heading}"):
        return
    for clause in prohibitions(order):
        found = whole(rf"{_VERB} {_THING}{_PLACE}", clause.text) or whole(_THING + _PLACE, clause.text)
        # "No hype, no emoji" is about the tone of replies.
        is_about_tone = has(r"^(?:emojis?|em[- ]?dash(?:es)?)$", clause.text) and has(r", no ", order.text)
        if found and not is_conditional(clause.text) and not is_about_tone:
            named = order.codes(found["what"]) or [found["what"]]
            is_code = "§" in found["what"]
            is_told = bool(has(r"^(?:use|using|call|calling|import) ", clause.text))
            if not any(scripts.named(name) for name in named):
                yield from _forbidden(order, clause, named, found["where"] or "", is_code, names_too=is_told)
    for clause in demands(order):
        for other in rejected(clause):
            is_told = bool(has(r"^(?:always |only )?(?:use|call|prefer) ", clause.text))
            if is_told and not any(map(code.is_known_command, order.codes(clause.text))):
                yield from _forbidden(order, clause, order.codes(other), "", is_code=True, names_too=True)
        if whole(_ENGLISH, clause.text):
            yield sketch(
                "english only",
                edits=[*ALL_BUT_PROSE, *_NOT_TRANSLATIONS, "!*.po"],
                forbids_text=_OTHER_SCRIPTS,
                breaks=[{"edit": "example.py", "text": "# \u4f8b"}],
                keeps=[{"edit": "example.py", "text": "# An example"}],
            )


def _forbidden(
    order: Order, clause: Clause, named: list[str], where: str, is_code: bool, names_too: bool
) -> Iterator[Sketch]:
    advised = [other for other in order.codes(order.text) if other not in named]
    for name in named:
        construct = next((entry for words, entry in _CONSTRUCTS.items() if re.fullmatch(words, name)), None)
        if is_code:
            construct = construct or _module(order, clause, name) or _literal(name, names_too)
        if not construct:
            continue
        expression, line, files = construct
        expression, line = (text.replace("NAME", name.partition("[")[0]) for text in (expression, line))
        edits = _files(order, where, files)
        edits = edits and edits + _homes(order, edits)
        samples = [code.sample_path(glob) for glob in edits if not glob.startswith("!")]
        if edits and globs.selects(edits, samples[0]) and not any(re.search(expression, other) for other in advised):
            yield sketch(
                f"no {name}",
                clause.yields,
                edits=edits,
                forbids_text=expression,
                breaks=[{"edit": samples[0], "text": line}],
                keeps=[{"edit": samples[0], "text": "a = 1"}],
            )


def _homes(order: Order, edits: list[str]) -> list[str]:
    """Leave out a file that the order names as the proper way: it must use what the others may not."""
    named = [path for path in order.codes(order.text) if re.fullmatch(r"[\w./-]+/[\w-]+\.\w+", path)]
    return [f"!{path}" for path in named if path not in edits and f"!{path}" not in edits]


def _each_file(glob: str) -> str:
    """A folder as the files in it, which a later `!` can take back."""
    is_folder = glob.endswith("/") or not re.search(r"[.*]", glob.rpartition("/")[2])
    start = "" if "/" in glob.rstrip("/") else "**/"
    return f"{start}{glob.rstrip('/')}/**" if is_folder else glob


def _module(order: Order, clause: Clause, name: str) -> tuple[str, str, list[str]] | None:
    """An import of it, if the order shows that the name is a library's."""
    is_a_library = has(r"^import |\b(?:library|package|module)$", clause.text) or (
        has(r"^use §\d+$", clause.text) and has(r"\b(?:apis?|librar|dependenc|imports?)", order.heading)
    )
    if not is_a_library or not re.fullmatch(r"(?:@[\w-]+/|node:)?[a-z][a-z0-9-]+", name) or code.is_command(name):
        return None
    expression = rf"""^\s*(?:import|from) {name}(?![\w-])|\b(?:from |import |require\()["']{name}["'/]"""
    return expression, f'import "{name}"', ALL_BUT_PROSE


def _literal(name: str, names_too: bool) -> tuple[str, str, list[str]] | None:
    """Code that can be searched for as it stands. A plain word cannot: it has too many other uses."""
    is_distinct = re.search(_DISTINCT, name) or (names_too and re.fullmatch(_IDENTIFIER, name))
    is_elsewhere = code.is_known_command(name) or (code.globs_of(name) and "(" not in name) or has(r"-by\b|^http", name)
    if not is_distinct or len(name) > _LONGEST or is_elsewhere or re.search(r"(?<!^)<\w+>|…|\.\.\.(?!\)$)", name):
        return None
    stem = re.sub(r"\((?:\.\.\.)?\)$", "(", name).removesuffix("*")
    stem = stem.removesuffix(">") if re.fullmatch(r"<\w+>", stem) else stem
    expression = re.sub(r"([\\.^$*+?{}\[\]|()])", r"\\\1", stem)
    start = r"\b" if re.match(r"\w", stem) else ""
    end = r"\b" if re.search(r"\w$", name.removesuffix(">")) and re.search(r"\w$", stem) else ""
    return start + expression + end, name, ALL_BUT_PROSE


def _files(order: Order, where: str, usual: list[str]) -> list[str]:
    """The globs for "in production code" and the like. Empty for a place that a path does not show."""
    place = re.sub(r"^(?:in|inside|under) (?:the |any |all )?", "", where.lower())
    label = order.quote.partition(":")[0]
    if not place and any(whole(_ABOUT_TESTS, title) for title in (label, order.heading, order.lead)):
        place = "tests"
    if whole(
        r"|(?:new |committed |source )?code(?:base)?(?:(?:,| or| and|, or) \w+(?: messages)?)*|source files|comments",
        place,
    ):
        return usual
    if whole(
        r"(?:production|library|non-test|application|runtime|app|server|shipped|committed)(?: code)?(?: paths)?"
        r"|outside(?: of)? tests?(?: code)?",
        place,
    ):
        return usual + _NOT_TESTS
    if whole(r"(?:new )?tests?(?: files| code)?", place):
        return ["*.test.*", "*.spec.*", "*_test.*", "test_*", "**/test/**", "**/tests/**", "**/__tests__/**", *PROSE]
    if whole(rf"outside(?: of)? {CODES}", place):
        homes = code.all_globs(order.codes(place))
        return [*usual, "!*/", *(f"!{_each_file(home)}" for home in homes)] if homes else []
    if whole(rf"{CODES}(?: files| code)?", place):
        named = code.all_globs(order.codes(place))
        return [*map(_each_file, named), *PROSE] if named else []
    return LANGUAGES.get(re.sub(r" (?:code|files)$", "", place), [])
