"""Orders that choose a tool for all work: one package manager, or a runner such as `uv run`."""

import re
from collections.abc import Iterator

from hygiene.drafting import code
from hygiene.drafting.grammar import MANAGING, Clause, has, whole, whole_of_any
from hygiene.drafting.orders import CODE, CODES, Order
from hygiene.drafting.sketch import Sketch, sketch

_OTHERS = {
    "pnpm": ["npm install|i|ci|add|run|test", "yarn"],
    "yarn": ["npm install|i|ci|add|run|test", "pnpm"],
    "bun": ["npm install|i|ci|add|run|test", "yarn", "pnpm"],
    "npm": ["yarn", "pnpm", "bun install|add"],
    "uv": ["pip|pip3 install", "poetry add|install"],
    "poetry": ["pip|pip3 install", "uv add|sync"],
}
_CHOOSES = (
    r"(?:always |only |(?:this|the) (?:project|repo|repository|monorepo) )?(?:uses?(?: only)?"
    r"|(?:manage|install) (?:all |python )?(?:dependencies|packages) (?:with|using|via)"
    r"|(?:dependencies|packages) are managed (?:with|by|via))"
)
_PYTHON = ["pytest", "python|python3", "ruff", "mypy"]
_EVERYDAY_TOOLS = ["git", "gh", "cargo", "npm", "pnpm", "go", "pytest", "docker"]  # surely among "all commands"
_WRAPPED = {"bundle exec": ["rspec", "rubocop", "rake"], "pnpm exec": []}


def package_manager(order: Order, clause: Clause) -> Iterator[Sketch]:
    text = order.unmasked(clause.text).lower()
    name = rf"({'|'.join(_OTHERS)})"
    found = whole(rf"{_CHOOSES} {name}(?:@?[ \d.+]+)?(?: only| exclusively| workspaces)?{MANAGING}", text)
    if has(r"^package manager\W*$", clause.before):
        found = found or whole(rf"{name}(?: only)?", text)
    found = found or whole(
        rf"{name} only|(?:the )?package manager is {name}|{name} is the (?:only )?package manager", text
    )
    named = set(order.codes(f"{order.text} {order.after}")) & {*_OTHERS, "pip"}
    rules_out_others = has(rf"\b(?:not|never|don't)\b.*{CODE}", order.text) and len(named) > 1
    if found and (rules_out_others or len(named) <= 1) and not has(r"(?:front|back)end", order.text):
        manager = next(filter(None, found.groups()))
        others = _OTHERS[manager]
        yield sketch(
            f"use {manager}",
            clause.yields,
            commands=others,
            unless=[manager] if manager in ("uv", "poetry") else ["npm -g|--global"],
            breaks=[code.example_of(other) for other in others],
            keeps=[f"{manager} add example"],
        )


def through_a_runner(order: Order, clause: Clause) -> Iterator[Sketch]:
    """ "Run everything through `uv run`", or "always use `poetry run pytest`"."""
    things = (
        rf"(?:all |every |any )?(?:(?:[\w/]+|{CODES}) ){{0,3}}?(?:commands?|scripts|tools|tests"
        rf"|everything|python|{CODES})"
    )
    forms = (
        rf"(?:always )?(?:run|prefix|execute|invoke) {things} (?:with|through|via|using|under|in) (?P<runner>{CODE})",
        rf"{things} (?:must|should) (?:always )?(?:be (?:run|prefixed|executed)|run|go) (?:with"
        rf"|through|via|using) (?P<runner>{CODE})",
        rf"(?:always )?use (?:the )?(?P<runner>{CODE})(?: prefix)? (?:for|to run|to execute|when"
        rf" running|before) {things}",
        rf"always (?:use|prefix with) (?P<runner>{CODE})",
    )
    found = whole_of_any(forms, clause.text)
    if not found:
        return
    given = order.codes(found["runner"])[0]
    runner = _runner_in(given)
    named = [other for other in order.codes(clause.text) if other != given and code.is_command(other)]
    if not runner and has(r"\bprefix", clause.text) and re.fullmatch(r"[a-z]+", given):
        runner = given
        named = named or _EVERYDAY_TOOLS
    inner = given[len(runner) :].strip()
    if inner and not inner.startswith(("<", ".")):
        named = [inner.split()[0]] if code.is_command(inner) else []
    elif not named:
        named = _WRAPPED.get(runner, ["pytest"] if has(r"\btests\b", clause.text) else _PYTHON)
    if runner and named and all(map(code.exact_pattern, named)):
        line = code.example_of(named[0])
        yield sketch(f"use {runner}", commands=named, unless=[runner], breaks=[line], keeps=[f"{runner} {line}"])


def _runner_in(given: str) -> str:
    """The known runner that some code starts with, or names as `uv` does. Empty if there is none."""
    for runner in code.RUNNERS:
        if f"{given} ".startswith(f"{runner} ") or runner == f"{given} run":
            return runner
    return ""
