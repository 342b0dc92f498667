"""Deeds that are forbidden in words: "never force-push", "do not commit to main", "ask before publishing"."""

import re
from collections.abc import Iterator

from hygiene.drafting import code
from hygiene.drafting.actions import ACTIONS, Action
from hygiene.drafting.grammar import Clause, demands, has, is_conditional, prohibitions, whole, whole_of_any
from hygiene.drafting.orders import Order
from hygiene.drafting.scripts import Scripts
from hygiene.drafting.sketch import Sketch, sketch

# Alone, "do not commit" is nearly always about a file or a moment that was named earlier.
_OF_A_MOMENT = {"commit", "push", "pull-request", "merge", "pull", "release", "tag", "deploy", "publish"}
_ON_A_BRANCH = {action.name: action for action in ACTIONS if action.name in ("commit", "push", "force-push")}
_TRUNK = r"(?:origin/)?(?:main|master|develop|dev|trunk|production|staging|release/\*)"
_TRUNKS = (
    rf"(?:the )?(?:remote |protected )?(?P<names>{_TRUNK}(?:(?:,? or |,? and |, | ?/ ?){_TRUNK})*)(?: branch(?:es)?)?"
)
_ON_TRUNK = rf"(?:direct(?:ly)? )?(?P<verbs>.+?)(?: straight)?(?: (?:to|on|onto|into|in|against))? {_TRUNKS}"
_WORKING = r"\b(?:work|develop|(?:make )?(?:direct )?(?:changes|edits)|edit(?: files)?|implement)\b(?<!commit changes)"
_OWN_BRANCH = r"(?:an? )?(?:(?:feature|topic|new|separate|dedicated|short-lived|task) )+branch(?:es)?"
_BRANCH_FIRST = (
    rf"(?:always (?:use|create)|(?:always )?(?:work|develop|commit) (?:on|in|to)) {_OWN_BRANCH}"
    r"(?: (?:for|before) (?:all|any|every|each|making|starting)\b.*)?"
    rf"|(?:always )?create {_OWN_BRANCH} (?:for|before) (?:all|any|every|each|making|starting)\b.*"
    r"|all (?:work|changes|development) (?:must )?(?:happens?|be (?:made|done)|go(?:es)?) (?:on|in|through) "
    + _OWN_BRANCH
)
_BY_PULL_REQUEST = (
    rf"(?:all|every) (?:code )?changes?(?: to {_TRUNKS})? (?:must |should )?(?:go(?:es)?|lands?|be made) "
    r"(?:in )?(?:through|via) (?:an? )?(?:prs?|pull requests?)"
)
_NARROWING = r"\b(?:in|on|to|from|with|for|during|that|before|after|when|if|without|until)\b"
_DEED_OF_ITS_OWN = r"(?:merge|tag|deploy|publish|release|rewrite|trigger|upload|alter|change|open|create|close) .*"
_ASK_FIRST = (
    r"(?:always )?(?:ask|confirm|check|get|wait for)(?: (?:the|user|for|with|explicit|approval|permission|confirmation"
    r"|first|me))* before (.+)",
    r"only (.+?) (?:when|if|after) .*\b(?:ask|request|told|instruct|approv).*",
    r"(.+?) only (?:when|if|after|on|with) .*\b(?:ask|request|told|instruct|approv).*",
)


def sketches(order: Order, scripts: Scripts) -> Iterator[Sketch]:
    for clause in prohibitions(order):
        yield from _bans(order, clause)
    for clause in demands(order):
        if whole(_BRANCH_FIRST, clause.text):
            yield _on_branches(_ON_A_BRANCH["commit"], ["main", "master"], clause.yields)
        if whole(_BY_PULL_REQUEST, order.unmasked(clause.text)):
            yield _on_branches(_ON_A_BRANCH["push"], _branches(order.unmasked(clause.text)), clause.yields)
    opening = re.split(r"[;(\u2014]| - ", re.sub(r"^[\w ]{1,20}: ", "", order.text))[0].strip()
    asks = whole_of_any(_ASK_FIRST, opening)
    if asks and not is_conditional(f"{order.lead} {order.heading}") and not has(r"\b(?:not|never)\b", order.lead):
        yield from _bans(order, Clause(asks[1], "", yields=True))


def _branches(text: str) -> list[str]:
    named = re.findall(rf"\b{_TRUNK}(?!\w)", text.lower())
    return [name.removeprefix("origin/") for name in named] or ["main", "master"]


def _bans(order: Order, clause: Clause) -> Iterator[Sketch]:
    text = re.sub(r"^(?:use|run|do|perform) ", "", order.unmasked(clause.text), flags=re.I)
    on_trunk = whole(_ON_TRUNK, text)
    if on_trunk:
        verbs = re.sub(_WORKING, "commit", on_trunk["verbs"], flags=re.I).replace("push commit", "push")
        verbs = re.sub(r"git push (?:--force|-f)$", "force-push", verbs)
        if verbs == "on" and has(r"\b(?:work|commit|develop)\b.*\bbranch", clause.before):
            verbs = "commit"
        for action in _actions(verbs):
            if action.name in _ON_A_BRANCH:
                yield _on_branches(action, _branches(on_trunk["names"]), clause.yields)
        return
    actions = _actions(text)
    stands = _is_standing(order, clause, actions)
    advises_a_lease = "--force-with-lease" in order.unmasked(f"{order.text} {order.after}")
    for action in actions:
        if stands or action.name not in _OF_A_MOMENT:
            commands = list(action.commands)
            if advises_a_lease and action.name == "force-push":
                commands = [pattern.removesuffix("|--force-with-lease") for pattern in commands]
            yield sketch(
                f"no {action.name}",
                clause.yields,
                commands=commands,
                unless=list(action.unless),
                breaks=[code.example_of(commands[0])],
                keeps=["git status"],
            )


def _is_standing(order: Order, clause: Clause, actions: list[Action]) -> bool:
    """Whether a ban on an everyday deed is meant for all times, and not for one file or one moment."""
    if any(map(code.globs_of, order.codes(clause.before))):
        return False
    if clause.yields or has(r"\b(?:automatically|on your own|yourself|auto-?commit|manually|by hand)\b", order.text):
        return True
    follows_a_case = not order.listed and order.before
    is_a_step = has(r"\byet\b|\bfirst\b|\bthen\b", f"{order.text} {order.after}")
    is_plain = [action.name for action in actions] != ["commit"] and not has(r"\bno $", clause.opening)
    return is_plain and not (clause.before or follows_a_case or is_a_step)


def _actions(text: str) -> list[Action]:
    """Those in a list such as "commit, push or open PRs". Empty if its end may narrow them all."""
    parts = re.split(r",? (?:or|and|nor) |, |/", text, flags=re.I)
    as_one = [action for action in ACTIONS if whole(action.words, text)]
    found = [next((action for action in ACTIONS if whole(action.words, part)), None) for part in parts]
    if as_one and not all(found):
        return as_one[:1]
    if found[-1] is None:
        last = parts[-1]
        if is_conditional(last) or " and " in text or has(_NARROWING, last):
            return []
        # In "commit or share secrets", the last object is that of each verb.
        if len(last.split()) > 1 and not whole(_DEED_OF_ITS_OWN, last):
            found = [action for action, part in zip(found, parts, strict=True) if has(r"[ -]", part)]
    return [action for action in found if action]


def _on_branches(action: Action, branches: list[str], yields: bool) -> Sketch:
    line = code.example_of(action.commands[0])
    branch = branches[0].replace("*", "x")
    if action.name == "commit":
        breaks, keeps = f"git switch {branch} && git commit -m x", "git switch -c topic && git commit -m x"
    else:
        breaks, keeps = f"{line} origin {branch}", f"{line} origin topic"
    return sketch(
        f"no {action.name} to {branch}",
        yields,
        commands=list(action.commands),
        branches=branches,
        breaks=[breaks],
        keeps=[keeps],
    )
