"""The English that orders share. A clause counts only if all of it is understood, so no condition is ever lost."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from hygiene.drafting.orders import CODE, CODES, Order

NEGATION = r"(?:never(?: ever)?|do not(?: ever)?|don't(?: ever)?|(?:must|should|shall|may) (?:not|never)|mustn't|avoid)"
DASH = r"(?: [-\u2013]{1,2} | ?\u2014 ?| → | -> )"
# "for packages", "to manage dependencies": what a tool is used for, where that narrows nothing.
MANAGING = (
    r"(?: (?:for|to|as|in(?= (?:all |shell )?commands)) (?:\w+ ){0,3}?(?:[\w.]+/)?"
    r"(?:packages?|dependenc\w+|deps|everything|installs?|scripts"
    r"|commands|operations|tooling|management)\b.*)?"
)
_BREAK = rf"(?:; |{DASH}|: |:$| ?\(|\))"
_SUBJECT = (
    r"(?:(?:you|we|agents?|ai agents?|contributors|(?:new )?code|the agent|claude|please) |(?:they|modules) (?=must))?"
)
_PERSON = r"(?:the |a |an )?(?:user|owner|maintainer|human|developer|person|operator|i|you)s?(?:'s|'re|'ve|'m| are)?"
_ASKED = (
    rf",? (?:(?:unless|until|except (?:when|if)) (?:{_PERSON} |it is |it's )?(?:has |have |is )?(?:been )?"
    r"(?:\w+ly |otherwise )*(?:ask|request|instruct|told|tell|approv|authori[sz]|direct|say|confirm|permit|want)"
    rf"|without (?:first |being |an? |prior |express |direct |clear |written |\w+ly |explicit |{_PERSON} )*"
    r"(?:ask|approval|permission|request|confirm|consent|instruct|told|authori[sz]|go-ahead|sign-?off|discussi))"
    r"(?![^;]* or (?:it|they|there|when|if)\b)[^;]*"
)
_FILLER = (
    r",? (?:directly|manually|by hand|yourself|ever|at all|anywhere|here|again|automatically|on your own|etc"
    r"|explicitly|proactively|unprompted|in your responses|as an agent"
    r"|or (?:any )?(?:other )?(?:equivalents?|variations?|variants?|similar)(?! (?!directly)\w)"
    r"|under any circumstances|for any reason|instead(?! of)"
    r"|(?:in|for) (?:this|the) (?:repo|repository|project|codebase))"
)
_REASON = (
    r"(?:,? (?:because|since|as (?:it|this|they|that)|so that|to (?:avoid|ensure|prevent|keep|catch|verify|make sure))"
    r"|,? even (?:if|when|for)"
    r"|, (?:which|it|they|so|use(?! §\d+,? or)|prefer|always|only use|including|instead(?! of))"
    r"|, (?:run|edit)(?!.*\bor\b)|(?:,? and|,) (?:do not|don't)|,? and never|, (?:never|no)(?! §)"
    r")\b.*"
)
_CONDITION = re.compile(
    r"\b(?:if|when|whenever|while|during|unless|until|once|except|otherwise|optional(?:ly)?|only (?:for|in|on)"
    r"|(?:where|as) (?:possible|needed|appropriate|necessary)|usually|generally|sometimes|consider|ideally"
    r"|ask first|for example|examples?|on (?:windows|macos|linux)|in (?:ci|production(?! code)))\b|\?",
    re.I,
)
_OPENS_WITH_SCOPE = re.compile(
    r"(?:^|[:;] )(?:for|in|inside|on|within|under|before|after|to) (?!this (?:repo|pro))|^\w+ing [^:]{25,}:", re.I
)
_EVERYDAY = re.compile(
    r"\bwhen (?:you(?:'re| are)? )?(?:commit\w*|(?:writ|creat|mak)\w+ (?:a )?(?:git )?(?:code|commits?)(?: messages?)?"
    r"|(?:creat|open)ing (?:a )?(?:prs?|pull requests?)|working (?:in|on|with) this \w+)(?=[,:]|$)",
    re.I,
)
_EXCEPTION = re.compile(
    r"\b(?:except|exceptions?(?=:| is| are)|unless|other than|apart from|but (?:only|you|it)|only (?:if|when)"
    r"|(?:is|are) (?:fine|ok|okay|allowed|acceptable|permitted))\b",
    re.I,
)
_FORBIDDING = re.compile(
    r"(?:^|[: ])(?:never(?: do)?|do not(?: do)?|don'?ts?|do nots|(?:what )?not to do|(?:things to |to )?avoid|must not"
    r"|(?:forbidden|prohibited|banned|disallowed)(?: \w+)?)(?: (?:any of )?(?:this|these|the"
    r" following)(?: things)?)?:?$",
    re.I,
)
_PASSIVE = re.compile(
    r"^(?P<what>.+?) (?:(?:must|should|may|can) (?:not|never) be|(?:is|are) (?:never|not to be)) (?P<how>\w+ly |hand-)?"
    r"(?P<verb>edited|modified|changed|touched|committed|used|run|called)\b",
    re.I,
)
_AND_PASSIVE = r",? and (?:must|should) (?:not|never) be (?:hand-|\w+ly )?(?:edited|modified|changed)"
_ACTIVE = {"committed": "commit", "used": "use", "run": "run", "called": "call"}
_BANNED = re.compile(r"^(?:[\w ]+: )?(?:using )?(.+?) is banned\b", re.I)


_A_KIND = r"[a-z-]+(?: (?!(?:in|on|to|for|with|when|if|that|from) )[a-z-]+){0,4}?"
# Wordings that are put plainly before a sentence is read.
_REWORDINGS = (
    (r"(?<=\d) \((?![^()]*\b(?:no|not|never|don't|only|if|when|unless|except|in|on|for|or)\b)[^()§]*\)(?=,? \w)", ""),
    (r"(generated) (?:in|on|during|at) (?:ci|build|build time|release)\b", r"\1"),
    (rf"({NEGATION} (?:use|run) [a-z -]+) \((?:e\.g\.,? )?({CODES})(?:,? etc\.?)?\)", r"\1 such as \2"),
    (rf"({NEGATION} (?:use|run|commit)) {_A_KIND},? (?:such as|like|including) (?=§)", r"\1 "),
    (rf"^(unless [\w' ]+), ({NEGATION} [^;:(]+)", r"\2 \1"),
    (rf"\b({NEGATION}(?: run| use| edit| modify| commit)?): (?=§)", r"\1 "),
    (rf",? \(?except in (tests?(?: files| code)?|{CODE})\)?$", r" outside \1"),
    (r"^keep (.+) out of (?:git|version control|commits)\b", r"never commit \1"),
    (rf"^leave ({CODE}) (?:alone|untouched)\b", r"never edit \1"),
    (r"\b(?:are|is) (?:strictly )?(?:forbidden|prohibited|banned|not allowed|not permitted|disallowed)\b", "is banned"),
)
_NEXT_DEED = r"(?:,? n?or|,) (?=(?:manually |hand-)?(?:run|use|edit|modify|commit|add|call|bypass|skip) )"


class Clause(NamedTuple):
    text: str  # without a reason, or words that add nothing
    before: str  # what the sentence says before it
    yields: bool = False  # to the person's request
    opening: str = ""  # the words that make it an order, as "never "
    after: str = ""  # what the sentence says after it


def whole(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.I)


def whole_of_any(patterns: Iterable[str], text: str) -> re.Match[str] | None:
    return next(filter(None, (whole(pattern, text) for pattern in patterns)), None)


def has(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.I)


def is_conditional(text: str) -> bool:
    return bool(_CONDITION.search(_EVERYDAY.sub("", text)))


def is_forbidden_item(order: Order) -> bool:
    """Whether it stands in a list of things not to do."""
    governing = order.lead or order.heading
    return order.listed and bool(_FORBIDDING.search(governing)) and not has(r"\bdo'?s? (?:and|&|/)|do/", governing)


def core(text: str) -> str:
    """A clause without its reason and its fillers."""
    text = re.sub(_REASON, "", text, flags=re.I)
    return re.sub(rf"(?:{_FILLER})\b", "", text, flags=re.I).strip(" ,")


def _holds_always(order: Order, before: str, rest: str) -> bool:
    around = (before, order.lead, order.heading)
    if any(is_conditional(text) for text in around) or _OPENS_WITH_SCOPE.search(before):
        return False
    if _OPENS_WITH_SCOPE.match(order.lead) or has(r"^(?:before|after) (?!you (?:start|code|begin))", order.heading):
        return bool(has(r"never|\bnot\b", order.text)) and not order.lead and not _EXCEPTION.search(rest)
    next_sentence = order.after.partition(". ")[0]
    return not _EXCEPTION.search(f"{rest} {next_sentence}") and not has(r"^ ?\((?:if|when|in|on|for|only)\b", rest)


def _clauses(order: Order, text: str, opening: str) -> Iterator[Clause]:
    """What follows each `opening`, up to the end of its clause."""
    for found in re.finditer(opening, text, re.I):
        before, following = text[: found.end()], text[found.end() :]
        body = re.split(_BREAK, following, maxsplit=1)[0]
        rest = following[len(body) :]
        body, asked = re.subn(_ASKED, "", body, flags=re.I)
        rest, asked_after = re.subn(_ASKED.removeprefix(",? "), "", rest, flags=re.I)
        lead_up = text[: found.start()]
        is_quoted = before.count('"') % 2 or before.count("\u201c") > before.count("\u201d")
        has_its_own_subject = found[0].startswith(" and ") and has(r"\w+(?<!you) (?:must|should) ", lead_up)
        if not body or is_quoted or has_its_own_subject:
            continue
        # "`a.json` (never edit it)" is about that file, whatever the rest of the sentence is about.
        follows_code = has(rf"{CODE} \($", text[: found.start() + 2])
        is_aside = follows_code and whole(r"(?:hand-)?edit (?:it|that \w+)", core(body))
        if _holds_always(order, "" if is_aside else before, rest):
            yield Clause(core(body), before=lead_up, yields=bool(asked or asked_after), opening=found[0], after=rest)


@lru_cache(maxsize=2)
def _read_once(read: Callable[[Order], Iterator[Clause]], order: Order) -> tuple[Clause, ...]:
    """Every kind of order asks about the same sentence in turn. It comes without its code, so as to be hashable."""
    return tuple(read(order))


def prohibitions(order: Order) -> tuple[Clause, ...]:
    """What the sentence forbids, as in "edit §1" or "push to main"."""
    return _read_once(_prohibitions, order._replace(spans=()))


def _prohibitions(order: Order) -> Iterator[Clause]:
    start = rf"(?:^|{_BREAK}|, (?:and |but |so )?| and | but | so ){_SUBJECT}"
    for clause in _clauses(order, _as_prohibition(order), rf"{start}(?:{NEGATION}|no(?! need| longer)) "):
        yield from (clause._replace(text=deed) for deed in _deeds(clause.text))


def _deeds(text: str) -> list[str]:
    """The parts of "edit §1 or run §2", unless they share an object, or a condition at the end may narrow them all."""
    parts = re.split(_NEXT_DEED, text, flags=re.I)
    is_narrowed = is_conditional(text) or has(r"\b(?:in|on|to|for|before|after|without|against)\b", parts[-1])
    return [text] if is_narrowed or not all(" " in part for part in parts) else parts


def _reworded(text: str) -> str:
    for wording, plain in _REWORDINGS:
        text = re.sub(wording, plain, text, flags=re.I)
    return text


def _as_prohibition(order: Order) -> str:
    """The sentence in the active voice, with the "never" that its list's lead-in implies."""
    text = re.sub(_AND_PASSIVE, "; never edit it", _reworded(order.text), flags=re.I)
    text = _PASSIVE.sub(lambda found: f"never {_ACTIVE.get(found['verb'].lower(), 'edit')} {found['what']}", text)
    text = _BANNED.sub(r"never \1", text)
    if not order.listed or has(rf"^(?:{NEGATION}|no|always|instead|prefer)\b", text):
        return text
    if is_forbidden_item(order):
        return f"never {text}"
    verb = r"(?:manually |hand-)?(?:edit|modify|change|touch|run|use|commit)"
    lead = has(
        rf"{NEGATION} ({verb})(?: (?:any of )?(?:these|the following)(?: \w+){{0,2}})?(?: \w+ly| by hand)?\)?:?$",
        order.lead or order.heading,
    )
    return f"never {lead[1]} {text}" if lead and has(rf"^{CODE}", text) else text


def demands(order: Order) -> tuple[Clause, ...]:
    """The clauses that are not negative, without a leading "you must"."""
    return _read_once(_demands, order._replace(spans=()))


def _demands(order: Order) -> Iterator[Clause]:
    if is_forbidden_item(order) or has(rf"\b{NEGATION}\b", order.lead):
        return
    opening = rf"(?:^|{_BREAK}) ?{_SUBJECT}(?:(?:must|should) )?"
    for clause in _clauses(order, _reworded(order.text), opening):
        if not has(rf"^(?:{NEGATION}|no|not)\b", clause.text):
            yield clause
