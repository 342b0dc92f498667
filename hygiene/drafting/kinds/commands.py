"""Orders about commands: never X; X, not Y; always with this option. Failing those, the ones in `tooling`."""

import re
from collections.abc import Iterator

from hygiene.drafting import code
from hygiene.drafting.grammar import MANAGING, Clause, core, demands, has, prohibitions, whole, whole_of_any
from hygiene.drafting.kinds import tooling
from hygiene.drafting.orders import CODE, CODES, Order
from hygiene.drafting.scripts import Scripts
from hygiene.drafting.sketch import Sketch, sketch

_VERB = r"(?:directly |manually )?(?:use|using|run|running|call|invoke|execute|pass|add|do)(?: or (?:use|run|suggest))?"
_BARE = r"(?:the |a |bare |raw |plain |global |system |direct )*"
_NOUN = r"(?: (?:commands?|flags?|options?|cli|scripts?))?"
_WITH = r"(?:with|to|on|for|in|(?:when|while) (?:running|using|calling))"
_GIT_OPTIONS = {
    "--no-verify": ["git commit|push --no-verify", "git commit -n"],
    "--amend": ["git commit --amend"],
    "--hard": ["git reset --hard"],
}
_AT_THE_ROOT = r" (?:at|from|in) (?:the )?(?:(?:repo|repository|project|monorepo|workspace) )?root(?: directory)?$"
_GIT_VERBS = {"committing": "git commit", "commits": "git commit", "pushing": "git push", "merging": "git merge"}


def sketches(order: Order, scripts: Scripts) -> Iterator[Sketch]:
    found = [made for clause in prohibitions(order) for made in _forbidden(order, clause, scripts)]
    for clause in demands(order):
        found += _required_option(order, clause)
        for other in rejected(clause):
            if any(map(code.is_known_command, order.codes(clause.text))):
                found += _ban(order, order.codes(other), clause.yields, scripts)
    yield from found
    for clause in demands(order) if not found else ():
        yield from tooling.package_manager(order, clause)
        yield from tooling.through_a_runner(order, clause)


def rejected(clause: Clause) -> Iterator[str]:
    """The Y of "use X, not Y", "use X (not Y)", "use X instead of Y" and "prefer X over Y"."""
    against = (
        rf"(?:,? (?:and |but )?not|,? instead of|,? rather than| over) (?:using )?{_BARE}(?P<other>{CODES})"
        rf"{_NOUN}{MANAGING}"
    )
    chosen = (
        r"(?:always |only )?(?:(?:(?:this \w+ |we )?uses?|run|call|prefer|favou?r) (?:only |the |a )?(?:[\w-]+ ){0,2})?"
        rf"(?:{CODES}|logg\w+)(?: (?:from|in) {CODE})?(?:,? or {CODES})?"
        r"(?: (?:commands?|cli|helpers?|module|crate|macros?|library))?"
        rf"(?: \w+ly| only)?(?:{MANAGING}| for [\w-]+(?: [\w-]+)?)"
    )
    found = whole(chosen + against, clause.text)
    if not found and whole(chosen, clause.text):
        aside = has(r"^(?: ?\(| ?[-\u2013\u2014]+ ?)(not [^()]*)(?:\)(?:$| for| as|[;,])|$)", clause.after)
        found = whole(against, f" {core(aside[1])}") if aside else None
    if found:
        yield found["other"]


def _forbidden(order: Order, clause: Clause, scripts: Scripts) -> Iterator[Sketch]:
    text = re.sub(rf"(?<=\d)(,? or|,) {_VERB} (?=§)", r"\1 ", clause.text, flags=re.I)
    plain = whole(rf"(?P<verb>{_VERB} )?{_BARE}(?P<codes>{CODES}){_NOUN}{MANAGING}", text)
    at_the_root = whole(rf"{_VERB} {_BARE}({CODES}){_AT_THE_ROOT}", text)
    if at_the_root:
        for made in _ban(order, order.codes(at_the_root[1]), clause.yields, scripts):
            yield made._replace(keys=made.keys | {"folders": ["."]})
    if plain:
        is_run = bool(has("run", plain["verb"] or ""))
        yield from _ban(order, order.codes(plain["codes"]), clause.yields, scripts, is_run)
    by_means = whole(
        rf"(?:bypass|skip|install|publish|stage|add|commit|push)(?: [\w-]+){{0,3}} (?:with|using|via) ({CODES})", text
    )
    if by_means:
        yield from _ban(order, order.codes(by_means[1]), clause.yields, scripts)
    pair = whole(
        rf"(?:{_VERB} )?{_BARE}({CODES}){_NOUN} (without|{_WITH}) {_BARE}({CODES}|{'|'.join(_GIT_VERBS)}){_NOUN}", text
    )
    if pair:
        command, given = _command_and_options(order, f"{pair[1]} {pair[3]}")
        if command and pair[2].lower() == "without":
            yield _must_have(command, given)
        elif command:
            yield from _ban(order, [f"{command} {option}" for option in given], clause.yields, scripts)


def _ban(order: Order, codes: list[str], yields: bool, scripts: Scripts, is_run: bool = False) -> Iterator[Sketch]:
    each = [_banned_patterns(banned, scripts, is_run) for banned in codes]
    patterns = list(dict.fromkeys(pattern for found in each for pattern in found))
    if not patterns or (not all(each) and any(banned.startswith("-") for banned in codes)):
        return
    others = [other for other in order.codes(f"{order.text} {order.after}") if other not in codes]
    advised = [other for other in others if code.is_command(other) and code.exact_pattern(other)]
    unless = _exemptions(patterns, advised)
    breaks = [code.example_of(pattern) for pattern in patterns]
    if not any(code.runs(line, unless) for line in breaks):
        keeps = [code.example_of(code.exact_pattern(line)) for line in advised[:1]] or [f"echo {breaks[0]}"]
        yield sketch(f"no {breaks[0]}", yields, commands=patterns, unless=unless, breaks=breaks, keeps=keeps)


def _exemptions(patterns: list[str], advised: list[str]) -> list[str]:
    """What the same order recommends must stay allowed, though it may run the banned program: `uv run pytest`."""
    unless = [code.exact_pattern(line) for line in advised if code.runs(line, patterns)]
    for runner in code.RUNNERS:
        if any(line in (runner, runner.split()[0]) or line.startswith(f"{runner} ") for line in advised):
            unless.append(runner)
    if "git stash" in patterns:
        unless.append("git stash list|show")
    return list(dict.fromkeys(unless))


def _banned_patterns(banned: str, scripts: Scripts, is_run: bool) -> list[str]:
    if banned in _GIT_OPTIONS:
        return _GIT_OPTIONS[banned]
    if re.fullmatch(r"--[a-z]+(?:-[a-z]+)+", banned):  # a shorter one, as `--force`, means too many things
        return [f"* {banned}"]
    if banned in ("git", "git commit", "git push"):  # `kinds.git` knows when these are meant
        return []
    if code.is_known_command(banned) or (is_run and code.is_command(banned)):
        return code.ban_patterns(banned)
    return code.ban_patterns(scripts.named(banned)) if is_run or ":" in banned else []


def _command_and_options(order: Order, text: str) -> tuple[str, list[str]]:
    codes = order.codes(text) + [command for word, command in _GIT_VERBS.items() if word in text.lower()]
    given = [code.exact_pattern(option).split("=")[0].split(" ")[0] for option in codes if option.startswith("-")]
    others = [other for other in codes if not other.startswith("-")]
    if len(others) == 1 and (code.is_command(others[0]) or others[0].endswith((".py", ".sh"))) and given and all(given):
        return code.exact_pattern(others[0]), given
    return "", []


def _must_have(command: str, given: list[str]) -> Sketch:
    line = code.example_of(command)
    return sketch(
        f"{line} with {given[0]}",
        commands=[command],
        unless=[f"{command} {'|'.join(given)}"],
        breaks=[line],
        keeps=[f"{line} {given[0]}"],
    )


def _required_option(order: Order, clause: Clause) -> Iterator[Sketch]:
    thing = rf"{_BARE}(?:{CODES}|{'|'.join(_GIT_VERBS)}){_NOUN}"
    verb = r"(?:pass|use|add|include|run|call|invoke|specify)"
    forms = (
        rf"(?:use|pass) {thing} (?:when|whenever) (?:running|you run) {thing}",
        rf"always {verb} {thing} {_WITH} {thing}",
        rf"(?:pass|add) {thing} to (?:every|all) {thing}",
        rf"(?:run|call|invoke) {thing} (?:only )?with {thing}(?: only| always)",
        rf"(?:all |every )?{thing} (?:must|should) (?:always )?(?:use|include|have|pass|be (?:run"
        rf"|called) with) {thing}",
        rf"{thing} (?:always )?requires {thing}",
    )
    if whole_of_any(forms, clause.text):
        command, given = _command_and_options(order, clause.text)
        if command:
            yield _must_have(command, given)
    spelt_out = whole(rf"always use ({CODE})", clause.text)
    command, _, option = order.codes(spelt_out[1])[0].partition(" -") if spelt_out else ("", "", "")
    if re.fullmatch(r"-?[\w-]+", option) and code.is_known_command(command) and code.exact_pattern(command):
        yield _must_have(code.exact_pattern(command), [f"-{option}"])
