"""Orders about the messages of commits and pull requests."""

import re
from collections.abc import Iterator

from hygiene.drafting.grammar import NEGATION, has, is_conditional, is_forbidden_item, prohibitions, whole
from hygiene.drafting.kinds.texts import EMOJI
from hygiene.drafting.orders import CODES, Order
from hygiene.drafting.scripts import Scripts
from hygiene.drafting.sketch import Sketch, sketch

_PULL_REQUEST = r"\b(?:prs?|pull[- ]requests?)\b"
_CONVENTIONAL = r"\A(?:[A-Za-z]+(?:\([^)\n]+\))?!?: \S|Merge |Revert )"
_FORMAT = r"<?type>?(?:\[?\(<?scope>?\)\]?|\[optional scope\])?!?: .+"
_AGENT = "Claude|Codex|Copilot|Cursor|Gemini|ChatGPT"
_WHERE = r"(?: (?:to|in|on|from|into) (?:any |the |your |git |a )*(?:commit|pr|pull request|message).*)?"
_MESSAGE = r"(?:commit messages?|commits|(?:pr|pull request) (?:titles?|descriptions?|bod(?:y|ies))|prs)"
_MESSAGES = rf"{_MESSAGE}(?:,? (?:or|and) {_MESSAGE})?"
_FULL_STOP = r"^(?:trailing (?:period|full stop)|period at the end|end (?:the )?subject(?: line)? with a period)$"
# The words for it, the expression, and a line that has it.
_UNWANTED = {
    "co-author": (r"co-?author", r"(?i)^\s*co-authored-by:", "Co-authored-by: Claude <noreply@example.com>"),
    "attribution": (
        rf"(?:\bai|{_AGENT}|agent|tool|llm)[\w -]{{0,12}} (?:attribution|signature|footer|branding|trailer|credit)"
        r"|generated (?:with|by)"
        rf"|^(?:mention|reference|credit) (?:ai|{_AGENT})\b",
        rf"(?i)(?:generated (?:with|by)|co-authored-by:).*(?:{_AGENT})",
        "Generated with Claude Code",
    ),
    "sign-off": (r"signed-off-by", r"(?i)^\s*signed-off-by:", "Signed-off-by: A <a@example.com>"),
    "emoji": (r"\bemojis?\b.*\b(?:commit|prs?\b)", EMOJI, "Done \u2705"),
}


def sketches(order: Order, scripts: Scripts) -> Iterator[Sketch]:
    for clause in prohibitions(order):
        yield from _unwanted(order, order.unmasked(clause.text))
        yield from _unwanted_text(order, clause.text)
        yield from _unwanted_section(order, clause.text)
        if has(_FULL_STOP, clause.text) and has(r"commit|subject", order.in_context):
            yield sketch(
                "no full stop in subjects",
                commands=["git commit"],
                forbids_text=r"\A.*\.$",
                breaks=[_commit("fix: a link.")],
                keeps=[_commit("fix: a link")],
            )
    text = order.unmasked(order.text)
    opening = re.split(r"; |, (?:no|not|never) | \u2014 ", order.text)[0].removesuffix(" as appropriate")
    is_firm = not has(r"\b(?:not|never|no|don't|avoid|encouraged|may|can|often|mostly|some)\b", opening)
    is_always = not is_conditional(re.sub(r"\bfor example\b|\bexamples?\b|optional", "", opening, flags=re.I))
    is_exempting = has(r"\b(?:except|unless)\b", order.text)
    if is_firm and is_always and not is_exempting and not is_forbidden_item(order) and _is_governed_plainly(order):
        yield from _conventional(order, text)
        yield from _subject_length(order, text)
        yield from _trailer(order, text)


def _is_governed_plainly(order: Order) -> bool:
    return not is_conditional(order.lead) and not is_conditional(order.heading) and not has(NEGATION, order.lead)


def _unwanted_text(order: Order, text: str) -> Iterator[Sketch]:
    """ "Do not put `[skip ci]` in commit messages"."""
    found = whole(rf"(?:(?:add|include|put|use|write) )?({CODES})(?: \w+)? (?:in|to) ({_MESSAGES})", text)
    for literal in order.codes(found[1]) if found else ():
        is_known = any(has(words, literal) for words, _, _ in _UNWANTED.values())
        if found and not is_known and re.fullmatch(r"[\w\[\]#@:/. -]{3,}", literal):
            in_commits = bool(has("commit", found[2]))
            start = "git commit -m" if in_commits else "gh pr create --title"
            yield sketch(
                f"no {literal} in messages",
                commands=["git commit"] * in_commits + ["gh pr create|edit"] * bool(has(_PULL_REQUEST, found[2])),
                forbids_text=rf"(?<!\w){re.escape(literal)}",
                breaks=[f'{start} "{literal}"'],
                keeps=[f'{start} "x"'],
            )


def _unwanted_section(order: Order, text: str) -> Iterator[Sketch]:
    found = whole(rf'(?:(?:add|include) (?:an? )?)?"([\w ]+)" sections?{_WHERE}', text)
    if found and has(_PULL_REQUEST, order.in_context):
        yield sketch(
            f"no {found[1]} section",
            commands=["gh pr create|edit"],
            forbids_text=rf"(?i)^\W*{found[1]}\W*$",
            breaks=[f'gh pr create -t Fix -b "## {found[1]}"'],
            keeps=['gh pr create -t Fix -b "Mends a link."'],
        )


def _commit(message: str) -> str:
    return "git commit " + " ".join(f'-m "{part}"' for part in message.split("\n\n"))


def _unwanted(order: Order, text: str) -> Iterator[Sketch]:
    found = whole(rf"(?P<what>.+?){_WHERE}", text)
    if not found or has(r"\b(?:remove|omit|forget|strip|drop|skip|delete|without|unless|if|when|for|other)\b", text):
        return
    is_added = has(r"^(?:add|include|put|append|use|insert|write|mention|reference|credit|list)\b", text)
    if not is_added and not has(r"^\W*(?:ai\b|co-?author|claude|emoji|generated|signed)", text):
        return
    is_about_messages = has(rf"commit|\bgit\b|{_PULL_REQUEST}|attribution", order.in_context)
    for name, (words, expression, line) in _UNWANTED.items():
        if has(words, text) and (is_about_messages or name in ("co-author", "sign-off")):
            if name == "co-author" and has(rf"\b(?:ai|{_AGENT}|yourself|agents?)\b", text):
                expression += rf".*(?:{_AGENT}|\bAI\b)"
            in_commits = has("commit", text) or not has(_PULL_REQUEST, text)
            commands = ["git commit"] if in_commits else []
            commands += ["gh pr create|edit"] if has(_PULL_REQUEST, text) else []
            breaks = _commit(f"fix: a link\n\n{line}") if in_commits else f'gh pr create -t Fix -b "{line}"'
            yield sketch(
                f"no {name}",
                commands=commands,
                forbids_text=expression,
                breaks=[breaks],
                keeps=[_commit("fix: a link")],
            )


def _conventional(order: Order, text: str) -> Iterator[Sketch]:
    around = f"{text} {order.lead} {order.heading}"
    codes = order.codes(order.text)
    prefixes = [name for name in codes if re.match(r"(?:feat|fix|chore|docs)(?:\(.*\))?:", name)]
    is_named = has(
        r"(?:conventional|semantic)[- ](?:commit|pr title)|conventional (?:format|prefix|style|subject|messag)", text
    )
    is_shown = any(whole(_FORMAT, name) for name in codes) or (
        len(prefixes) > 1 and has(r"prefix|start|format|style|follow", text)
    )
    is_order = has(
        r"^(?:conventional|commit|<?type)|\b(?:use|uses|using|follows?|must|should|write|format|required|enforced?|prefer|keep|prefix)\b",
        text,
    )
    if not (is_order and (is_named or is_shown) and has(rf"commit|{_PULL_REQUEST}", around)):
        return
    for_titles = has(rf"{_PULL_REQUEST} titles?", text) or has(rf"{_PULL_REQUEST} titles?", order.lead or order.heading)
    if for_titles:
        yield sketch(
            "conventional pr titles",
            commands=["gh pr create -t|--title"],
            requires_text=_CONVENTIONAL,
            breaks=['gh pr create --title "Mended a link"'],
            keeps=['gh pr create --title "fix: mend a link"'],
        )
    if not for_titles or has(r"commit (?:messages?|subjects?)|\bcommits? and\b|\band commits\b", text):
        yield sketch(
            "conventional commits",
            commands=["git commit"],
            requires_text=_CONVENTIONAL,
            breaks=[_commit("Mended a link")],
            keeps=[_commit("fix(docs): mend a link")],
        )


def _subject_length(order: Order, text: str) -> Iterator[Sketch]:
    limit = has(
        r"\b(?:subject|first line|summary|title|header)s?\b[^.;\d]{0,45}?(?:under|max\w*\.?|most|than"
        r"|within|to|≤|<=?) ?~?(\d{2,3}) ?char",
        text,
    )
    if limit and has("commit", f"{text} {order.lead} {order.heading}") and not has(_PULL_REQUEST, text):
        most = int(limit[1])
        yield sketch(
            "short commit subjects",
            commands=["git commit"],
            forbids_text=rf"\A.{{{most + 1}}}",
            breaks=[_commit("fix: " + "x" * most)],
            keeps=[_commit("fix: x")],
        )


def _trailer(order: Order, text: str) -> Iterator[Sketch]:
    if not has(r"commit", text) or not has(
        r"\b(?:always|must|all|every|required?|requires)\b|^(?:sign|add|include|end)", text
    ):
        return
    shown = (re.match(r"[A-Z][a-z]+(?:-[A-Za-z]+)*-[Bb]y(?=:|$)", name) for name in order.codes(order.text))
    trailer = next((found[0] for found in shown if found), "")
    if has(r"\bsign(?:ed)?[- ]?off\b|\bDCO\b", text) or "git commit -s" in order.codes(order.text):
        trailer = "Signed-off-by"
    if trailer:
        yield sketch(
            f"commits have {trailer}",
            commands=["git commit"],
            unless=["git commit -s|--signoff"] if trailer == "Signed-off-by" else [],
            requires_text=f"(?i)^{trailer}:",
            breaks=[_commit("fix: a link")],
            keeps=[_commit(f"fix: a link\n\n{trailer}: A <a@example.com>")],
        )
