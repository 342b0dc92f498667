"""The `[guard]` settings. A repository can tighten them, but only the user can loosen them.

In `strict` mode, saved files stop too, while build output, temporary files and the session's named scratch files still
pass. In `save` mode a line stops if its save fails, and history, remotes, databases, cloud resources and whole
repositories stop as in any other mode. A rule's `stops` and `passes` are examples for `hygiene rules` to show.
"""

from typing import Literal, NamedTuple

from hygiene import places
from hygiene.config.table import Table

Answer = Literal["ask", "deny"]
Mode = Literal["watch", "save", "normal", "strict"]
# Each from the loosest to the tightest.
ANSWERS: tuple[Answer, ...] = ("ask", "deny")
MODES: tuple[Mode, ...] = ("watch", "save", "normal", "strict")
_LOOSENING = (("answer", "ask"), ("mode", "watch"), ("mode", "save"), ("allow", None))  # None: whatever its value


class Rule(NamedTuple):
    id: str
    reason: str
    safer: str
    commands: tuple[str, ...] = ()  # patterns; a built-in rule without any is judged by code
    unless: tuple[str, ...] = ()
    stops: tuple[str, ...] = ()
    passes: tuple[str, ...] = ()
    wake: tuple[str, ...] = ()


class Allowance(NamedTuple):
    """It covers a part of a line that meets every condition given."""

    id: str
    project: str = ""  # the main working tree; "" for every project
    rule: str = ""
    path: str = ""
    command: str = ""
    part: str = ""  # the fingerprint of one stopped command
    local_dev: bool = False
    once: bool = False
    note: str = ""


class GuardSettings(NamedTuple):
    answer: Answer = "deny"
    mode: Mode = "normal"
    rules: tuple[Rule, ...] = ()
    allowances: tuple[Allowance, ...] = ()


def read(user: Table, project: Table) -> GuardSettings:
    for table in (user, project):
        table.only("answer", "mode", "rules", "allow")
    for key, loose in _LOOSENING:
        if key in project.values and loose in (None, project.values[key]):
            raise project.error(key, f"would loosen the guard. Only {places.user_settings_file()} can do that.")
    mode = max(user.choice("mode", MODES, "normal"), project.choice("mode", MODES, "watch"), key=MODES.index)
    answer = max(user.choice("answer", ANSWERS, "deny"), project.choice("answer", ANSWERS, "ask"), key=ANSWERS.index)
    rules = tuple(_rule(table) for owner in (user, project) for table in owner.tables("rules"))
    return GuardSettings(answer, mode, rules, tuple(map(_allowance, user.tables("allow"))))


def _rule(table: Table) -> Rule:
    table.only("id", "reason", "safer", "commands", "unless", "stops", "passes")
    if not table.texts("commands"):
        raise table.error("commands", 'is required, as in ["make deploy"].')
    return Rule(
        id=table.required_text("id"),
        reason=table.required_text("reason"),
        safer=table.text("safer"),
        commands=table.texts("commands"),
        unless=table.texts("unless"),
        stops=table.texts("stops"),
        passes=table.texts("passes"),
    )


def _allowance(table: Table) -> Allowance:
    table.only(*Allowance._fields)
    allowance = Allowance(
        id=table.required_text("id"),
        project=table.text("project"),
        rule=table.text("rule"),
        path=table.text("path"),
        command=table.text("command"),
        part=table.text("part"),
        local_dev=table.flag("local_dev", False),
        once=table.flag("once", False),
        note=table.text("note"),
    )
    if not (allowance.rule or allowance.path or allowance.command or allowance.part or allowance.local_dev):
        raise table.error("rule", "is required, unless `path`, `command` or `local_dev` is given.")
    return allowance
