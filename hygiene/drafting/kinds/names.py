"""Orders about names: of tests, of source files and of branches."""

import re
from collections.abc import Iterator

from hygiene.drafting import code
from hygiene.drafting.grammar import demands, has, whole, whole_of_any
from hygiene.drafting.kinds.paths import REMOVERS
from hygiene.drafting.orders import CODE, Order
from hygiene.drafting.scripts import Scripts
from hygiene.drafting.sketch import Sketch, sketch

_RENAMERS = [*REMOVERS, "mv", "git mv"]
_OTHER_TEST_NAMES = {
    r"\*?\.test\.(\w+)": r"*.spec.\1",
    r"\*?\.spec\.(\w+)": r"*.test.\1",
    r"test_\*\.py": "*_test.py",
    r"\*?_test\.py": "test_*.py",
}
_ABOUT_NAMES = r"\b(?:nam(?:e|ed|es|ing)|convention|suffix|pattern|extension|files?(?: use| follow| are|:)|end in|as)"
_CASE = r"(?:lower-?case,? )?(?P<case>kebab|snake)[-_ ]case"
_FILES = r"(?:all |new |source )*(?:file ?names?|files|file naming|file and (?:folder|directory) names)"
_CASE_FORMS = (
    rf"(?:always )?use {_CASE} (?:for )?{_FILES}",
    rf"{_FILES}(?::| (?:(?:must|should) )?(?:use|be|are|is|follow))(?: in| use)? {_CASE}",
    rf"name {_FILES} (?:in|with|using) {_CASE}",
)
# Names that break a style, the files for which it is usual, and a name that keeps it. Globs cannot see capitals.
_STYLES = {
    "kebab": (["[a-z]*_*"], ["ts", "tsx", "js", "jsx"], "two-words"),
    "snake": (["*-*"], ["py", "rs", "go", "rb", "dart"], "two_words"),
}
_SWAPPED = str.maketrans("-_", "_-")
_BRANCH_NAMING = (
    r"\bbranch(?: nam(?:es?|ing)| prefix(?:es)?| format)\b|\bname (?:your |new |feature )?branches\b"
    r"|\bbranches (?:must |should )?(?:be |are )?(?:named|prefixed|start with|follow|use)\b|^branch(?:es)?: §"
    r"|\bprefix (?:all |new )?branches\b"
)


def sketches(order: Order, scripts: Scripts) -> Iterator[Sketch]:
    if any(demands(order)):
        yield from _tests(order)
        yield from _source_files(order)
        yield from _branches(order)
        yield from _extensions(order)


def _tests(order: Order) -> Iterator[Sketch]:
    """Only the rival spelling is banned, since a name alone does not say that a file is a test."""
    if not has(r"\btests?\b", f"{order.text} {order.heading}") or not has(_ABOUT_NAMES, order.text):
        return
    wanted, *unwanted = re.split(r"\b(?:not|never|instead of|rather than) ", order.text, flags=re.I)
    rivals = {}
    for shown in order.codes(wanted):
        name = re.sub(r"<[^<>]*>|\{\w+\}|\[\w+\]|\b(?:foo|name)(?=[._])", "*", shown).rpartition("/")[2]
        for style, rival in _OTHER_TEST_NAMES.items():
            found = re.fullmatch(style, name)
            if found:
                rivals[found.expand(rival)] = f"*{name}" if name[0] in "._" else name
    has_other_styles = has(r"\b(?:unit|e2e|integration|end-to-end|playwright|component)\b", order.text) and not unwanted
    if rivals and not set(rivals) & set(rivals.values()) and not has_other_styles:
        rival, name = next(iter(rivals.items()))
        yield sketch(
            "test file names",
            edits=list(rivals),
            unless=_RENAMERS,
            breaks=[{"edit": code.sample_path(rival)}],
            keeps=[{"edit": code.sample_path(name)}],
        )


def _source_files(order: Order) -> Iterator[Sketch]:
    text = order.unmasked(re.sub(r" \([^()]*\)$", "", order.text))
    found = whole_of_any(_CASE_FORMS, text)
    if found and not has(r"(?:pascal|camel) ?case", f"{order.unmasked(order.text)} {order.after}"):
        rivals, extensions, example = _STYLES[found["case"].lower()]
        yield sketch(
            f"{found['case']} case file names",
            edits=[f"{rival}.{extension}" for rival in rivals for extension in extensions],
            unless=_RENAMERS,
            breaks=[{"edit": f"{example.translate(_SWAPPED)}.{extensions[0]}"}],
            keeps=[{"edit": f"{example}.{extensions[0]}"}],
        )


def _extensions(order: Order) -> Iterator[Sketch]:
    """ "Use `.yaml`, not `.yml`". In imports, the same words are not about the files' names."""
    found = whole(
        rf"(?:always )?use (?:the )?{CODE}(?: extensions?)?(?: for [\w ]+ files)?"
        rf",? \(?(?:not|never|instead of) {CODE}\)?",
        order.text,
    )
    names = order.codes(order.text)
    if not found or has(r"import|\bfor\b(?! (?:all )?yaml)", order.in_context):
        return
    if all(re.fullmatch(r"\*?\.[a-z]+", name) and code.globs_of(name)[0].startswith("*") for name in names):
        wanted, rival = (code.globs_of(name)[0] for name in names)
        yield sketch(
            f"no {rival} files",
            edits=[rival],
            unless=_RENAMERS,
            breaks=[{"edit": code.sample_path(rival)}],
            keeps=[{"edit": code.sample_path(wanted)}],
        )


def _branches(order: Order) -> Iterator[Sketch]:
    is_open = has(r"e\.g|\b(?:such as|like|etc|not|no|never|prefer|without|avoid|omit|drop)\b", order.text)
    if is_open or not has(_BRANCH_NAMING, order.text) or has(r"[a-z]/", order.text):
        return
    prefixes = [re.match(r"[a-z]+/(?=$|[<{*\[.…]|[a-z-]*(?:name|desc))", name) for name in order.codes(order.text)]
    allowed = list(dict.fromkeys(f"{prefix[0]}*" for prefix in prefixes if prefix))
    if allowed and all(prefixes) and "type/*" not in allowed:
        creating = ["git checkout -b", "git switch -c"]
        yield sketch(
            "branch names",
            commands=creating,
            unless=[f"{command} {'|'.join(allowed)}" for command in creating],
            breaks=["git switch -c something"],
            keeps=[f"git switch -c {code.example_of(allowed[0])}"],
        )
