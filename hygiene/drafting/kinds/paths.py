"""Orders about files: never edit this, never commit that."""

import re
from collections.abc import Iterator

from hygiene.drafting import code
from hygiene.drafting.grammar import DASH, Clause, demands, has, prohibitions, whole
from hygiene.drafting.orders import CODE, CODES, Order
from hygiene.drafting.scripts import Scripts
from hygiene.drafting.sketch import Sketch, sketch

_VERB = (
    r"(?:hand[- ]?)?(?:edit(?:ing|s)?|modify(?:ing)?|chang(?:e|ing)|touch|alter|update|overwrite"
    r"|write(?: to)?|patch|resurrect|recreate|restore|reintroduce|make changes (?:to|in)|delete|remove)"
)
_EDIT = (
    rf"(?:manual(?:ly)? |direct(?:ly)? |(?:read|create|add)(?:, | or ))*{_VERB}"
    rf"(?:(?:,? or |,? and |, |/)(?:\w+ly )?(?:{_VERB}"
    r"|create|commit|read|add|regenerate|reformat|format|move|rename))*(?: to)?"
)
_ADJECTIVES = (
    r"(?:(?:the|any|all|auto-?generated|generated|vendored|compiled|built|build|legacy|upstream|root|local|real"
    r"|top-level|translated|minified|bundled|third-party|synced|copied|archived|deprecated|repo's) )*"
)
_THINGS = (
    r"(?:files?|code|anything|contents?|outputs?|artifacts?|sources?|director(?:y|ies)|folders?|lock ?files?|docs"
    r"|assets|bindings|types|clients?|submodules?|packages?|snapshots)"
)
_PLACE = (
    rf"{_ADJECTIVES}(?:(?:(?<=generated )[\w-]+ )?{_THINGS} )?(?:(?:in|under|inside|within|of|like|such"
    rf" as|matching) )?{_ADJECTIVES}(?P<paths>{CODES})(?: {_THINGS})?"
)
_PRONOUN = (
    rf"(?: (?:it|them|(?:this|that|these|those)(?: generated)?(?: {_THINGS}| json)?|(?:the )?generated {_THINGS}))?"
)
_SOURCE = r"\b(?:from|by|via|with|using|edit|change|modify|update|see|run|reads?|of|on)(?: the)? $"
_NARROWING = r"\b(?:to|in|into|of|with|without|from|if|when|that|before|after|until|containing|for|on|under|during)\b"
_LOCKS = ["package-lock.json", "pnpm-lock.yaml", "*.lock", "bun.lockb"]
REMOVERS = ["rm", "git rm", "remove-item"]
_IS_GENERATED = rf"{_PLACE} (?:is|are) (?:auto-?|automatically |machine-)?generated\b"
_EDIT_THE_SOURCE = r"[;,\u2014] ?(?:so )?(?:edit|change|modify|update) (?!it\b|them\b)|\bregenerate\b"


def sketches(order: Order, scripts: Scripts) -> Iterator[Sketch]:
    for clause in prohibitions(order):
        yield from _protected(order, clause)
        yield from _never_committed(order, clause)
    for clause in demands(order):
        frozen = whole(
            rf"(?:treat )?{_PLACE} (?:is|are|as) (?:strictly )?(?:read-only|off[- ]limits|immutable)", clause.text
        )
        if frozen:
            yield from _no_edits(code.all_globs(order.codes(frozen["paths"])), clause)
        generated = has(f"^{_IS_GENERATED}", clause.text)
        if generated and has(_EDIT_THE_SOURCE, order.text) and not any(prohibitions(order)):
            yield from _no_edits(code.all_globs(order.codes(generated["paths"])), clause)


def _protected(order: Order, clause: Clause) -> Iterator[Sketch]:
    named = whole(rf"(?:{_EDIT}|(?:create|add|put|place)(?: an?| new)*) {_PLACE}", clause.text)
    named = named or whole(rf"use (?P<paths>{CODES}) files", clause.text)
    if named:
        is_place = bool(has(rf"\b{_THINGS}\b", clause.text))
        is_only_new = has(r"^(?:create|add|put|place)\b", clause.text) and has(
            r"\b(?:in|under|inside|within)\b", clause.text
        )
        if not is_only_new and not has(r"^(?:delete|remove)\b(?!.*(?:edit|modify))", clause.text):
            yield from _no_edits(code.all_globs(order.codes(named["paths"]), is_place), clause)
    elif whole(rf"{_EDIT} (?:the |any )?lock ?files?", clause.text):
        yield from _no_edits(_listed_after(order, clause) or _LOCKS, clause)
    elif whole(rf"{_EDIT} {_ADJECTIVES}{_THINGS}", clause.text) and _listed_after(order, clause):
        yield from _no_edits(_listed_after(order, clause), clause)
    elif whole(_EDIT + _PRONOUN, clause.text) and not has(r"^(?:delete|remove)", clause.text):
        yield from _no_edits(_referred_to(order, clause), clause)
    else:
        listed = whole(rf"{_EDIT} (.+)", clause.text)
        if listed and not has(r"^(?:delete|remove)", clause.text):
            yield from _no_edits(_paths_among(order, listed[1]), clause)


def _paths_among(order: Order, things: str) -> list[str]:
    """Of "old migrations, §1 or anything under §2", the paths. Empty if other words may narrow them."""
    globs = []
    for item in re.split(r",? (?:or|and) |, ", things):
        place = whole(_PLACE, item)
        if place:
            globs += code.all_globs(order.codes(place["paths"]))
        elif has(rf"{CODE}|{_NARROWING}", item):
            return []
    return globs


def _listed_after(order: Order, clause: Clause) -> list[str]:
    """The paths of "never edit generated files (`a`, `b`)"."""
    found = has(
        rf"^(?: \(|: |{DASH})(?:e\.g\.,? |i\.e\.,? |such as |like )?({CODES})(?:,? etc\.?)?(?:\)|$)",
        clause.after,
    )
    return code.all_globs(order.codes(found[1])) if found else []


def _referred_to(order: Order, clause: Clause) -> list[str]:
    """What "it" is: the only path before it that is not named as a source, or the path that an aside follows."""
    is_in_sentence = bool(has(CODE, clause.before))
    if not is_in_sentence and order.listed:
        is_alone = not clause.before and has(r"\b(?:that|those|it|them)\b", clause.text)
        if not is_alone:
            return []
    text = clause.before if is_in_sentence else order.before
    candidates = []
    for found in re.finditer(CODES, text):
        globs = code.all_globs(order.codes(found[0]))
        if globs and not has(_SOURCE, text[: found.start()]):
            candidates.append((globs, is_in_sentence and not text[found.end() :].strip()))
    if len(candidates) == 1 or (candidates and candidates[-1][1]):
        return candidates[-1][0]
    return []


def _no_edits(globs: list[str], clause: Clause) -> Iterator[Sketch]:
    if globs:
        path = code.sample_path(globs[0])
        yield sketch(
            f"leave {globs[0]}",
            clause.yields,
            edits=globs,
            unless=[] if has(r"delete|remove|touch", clause.text) else REMOVERS,  # clearing a build is no edit
            breaks=[{"edit": path}],
            keeps=[f"cat {path}"],
        )


def _never_committed(order: Order, clause: Clause) -> Iterator[Sketch]:
    found = whole(
        r"(?:\w+,? (?:or )?){0,3}?(?:commit|check in|stage)(?: or \w+(?= ))?(?P<what> .*?)??(?: (?:to|into) "
        r"(?:git|the repo\w*|version control))?",
        clause.text,
    )
    if not found:
        return
    if not has(r"^(?:commit|check in|stage|\w+(?:,| or) )", clause.text):
        return
    what = found["what"] or ""
    if whole(_PRONOUN, what):
        globs = _referred_to(order, clause)
    else:
        globs = _paths_among(order, what.strip())
        if not globs and not has(_NARROWING, what):
            globs = _listed_after(order, clause)
    if globs:
        stems = [glob.strip("/").replace("**/", "").removesuffix("/**") for glob in globs]
        operands = [form for stem in stems for form in (stem, f"*/{stem}", f"{stem}/*")]
        templates = any(glob.startswith(".env") and "*" in glob for glob in globs)
        yield sketch(
            f"never commit {globs[0]}",
            clause.yields,
            commands=[f"git add ... {'|'.join(operands)}"],
            unless=["git add ... *.example|*.sample|*.template"] if templates else [],
            breaks=[f"git add {code.sample_path(globs[0])}"],
            keeps=["git status"],
        )
