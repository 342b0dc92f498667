"""What to do about each group of failures. A command is blamed only if it separates them from the calls that worked."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import tomli_w

from hygiene.coffee.recurring import instructions
from hygiene.coffee.recurring.causes import MISSING_PROGRAM, OFF_THE_PATH, UNKNOWN, Cause, Source, cause_of, stand_in
from hygiene.coffee.recurring.grouping import FEWEST, Group, Successes
from hygiene.coffee.recurring.instructions import Instruction

WAYS = {
    "instead": "`{}` instead",
    "after": "another try, after `{}`",
    "changed": "the same with other arguments",
    "again": "the same again, unchanged",
    "retried": "another try",
}
_REJECTED_OPTION = (
    r"(?:illegal|invalid|unknown|unrecogni[sz]ed|unexpected) (?:option|argument|flag):? (?:-- )?'?-?([\w-]+)"
)
_USUALLY = 0.4  # of the failures were got past in one way
_SEPARATES = 0.8  # of a command's uses failed


class Pattern(NamedTuple):
    group: Group
    cause: Cause
    worked: int  # times that the same command worked, up to the last failure
    instruction: Instruction | None  # the line that prescribes it
    sentence: str  # to add to an instruction file
    rule: str  # a `[[rules]]` table, as TOML

    @property
    def source(self) -> Source:
        return "instructions" if self.instruction and self.cause.source != "machine" else self.cause.source

    @property
    def what_worked(self) -> str:
        then, step, _ = self.group.way_past
        return WAYS.get(then, "").format(step)

    @property
    def advice(self) -> str:
        line = self.instruction
        said = [self.cause.repair]
        if line:
            verb = "Change" if self.group.way_past[0] == "instead" else "Check"
            said.append(f"{verb} line {line.line} of {line.file}, which prescribes it.")
        if self.sentence:
            said.append(f'Add {"there" if line else "to CLAUDE.md or AGENTS.md"}: "{self.sentence}"')
        return " ".join(filter(None, said)) or "No cause is plain. Try it yourself, and write down what works."


def explained(found: Sequence[Group], successes: Successes, root_of: Callable[[str], str | None]) -> list[Pattern]:
    lines_of = cache(lambda project: instructions.read(root_of(project)))
    return [_pattern(group, successes, lines_of(group.project)) for group in found]


def _pattern(group: Group, successes: Successes, lines: Sequence[Instruction]) -> Pattern:
    worked = successes.count(group.project, group.command, until=group.last)
    if group.answered_by:  # the command was sound, so no instruction or rule should speak against it
        cause = stand_in(group.command.partition(" ")[0], group.answered_by)
        return Pattern(group=group, cause=cause, worked=worked, instruction=None, sentence="", rule="")
    cause = cause_of(group.error)
    if cause is MISSING_PROGRAM and worked >= group.size:
        cause = OFF_THE_PATH
    separates = _could_be_the_command(group, cause) and group.size >= _SEPARATES * (group.size + worked)
    sentence = _sentence(group, cause, separates)
    never_works = separates and not successes.count(group.project, group.command)
    then, _, times = group.way_past
    needs_a_rule = never_works and then == "instead" and times >= FEWEST and group.state != "stopped"
    return Pattern(
        group=group,
        cause=cause,
        worked=worked,
        instruction=instructions.prescribing(lines, group.command, _wrapper(group)) if separates else None,
        sentence=sentence,
        rule=_rule(group.command, sentence) if needs_a_rule and sentence else "",
    )


def _could_be_the_command(group: Group, cause: Cause) -> bool:
    """A wrong path or a locked key says nothing against the command. Nor does one bad session."""
    if cause is UNKNOWN:
        return bool(group.command) and (group.way_past[0] == "instead" or group.sessions > FEWEST)
    return bool(group.command) and cause.in_the_command


def _wrapper(group: Group) -> str:
    """The command's first word, if what worked was the same without it."""
    then, step, _ = group.way_past
    first, _, rest = group.command.partition(" ")
    return first if then == "instead" and rest and f"{step} ".startswith(f"{rest} ") else ""


def _sentence(group: Group, cause: Cause, separates: bool) -> str:
    then, step, times = group.way_past
    wrapper = _wrapper(group)
    if separates and wrapper:
        return f"Run `{group.command.removeprefix(wrapper).strip()}` without `{wrapper}`: `{group.command}` fails here."
    if separates and then == "instead":
        return f"`{group.command}` fails here. Use `{step}` instead."
    if group.command and then == "after" and times >= max(FEWEST, _USUALLY * group.size):
        how = "" if re.search(r"<\w+>", group.error) else f" with '{group.error}'"  # the agent never sees a `<path>`
        return f"If `{group.command}` fails{how}, run `{step}` and try again."
    option = re.search(_REJECTED_OPTION, group.error)
    if option and any(f"-{option[1]}" in failure.example.split() for failure in group.failures):
        return f"`{group.command}` does not take `-{option[1]}` here."
    return "" if cause is UNKNOWN else cause.rule


def _rule(command: str, message: str) -> str:
    name = "avoid-" + re.sub(r"[^\w.]+", "-", command)[:70]
    values = {"id": name, "message": message}
    return f"[[rules]]\n{tomli_w.dumps(values)}commands = [{json.dumps(command)}]"
