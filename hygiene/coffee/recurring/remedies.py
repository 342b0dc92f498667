"""What to do about each group of failures. A command is blamed only if it separates them from the calls that worked."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import tomli_w

from hygiene.coffee.recurring import causes, instructions
from hygiene.coffee.recurring.causes import UNKNOWN, Cause, Source
from hygiene.coffee.recurring.dead_ends import DeadEnd, DeadEnds
from hygiene.coffee.recurring.grouping import FEWEST, Group, Successes
from hygiene.coffee.recurring.instructions import Instruction
from hygiene.coffee.recurring.records import UNSANDBOXED

WAYS = {
    "instead": "`{}` instead",
    "after": "another try, after `{}`",
    "changed": "the same with other arguments",
    "again": "the same again, unchanged",
    "retried": "another try",
    UNSANDBOXED: "the same outside the sandbox",
    "unsandboxed after": "the same outside the sandbox, after `{}`",
}
_REJECTED_OPTION = (
    r"(?:illegal|invalid|unknown|unrecogni[sz]ed|unexpected) (?:option|argument|flag):? (?:-- )?'?-?([\w-]+)"
)
_MOST_NAMED = 4
_USUALLY = 0.4  # of the failures were got past in one way
_SEPARATES = 0.8  # of a command's uses failed


class Pattern(NamedTuple):
    group: Group
    cause: Cause
    worked: int  # times that the same command worked, up to the last failure
    instruction: Instruction | None  # the line that prescribes it
    sentence: str  # to add to an instruction file
    rule: str  # a `[[rules]]` table, as TOML
    dead_ends: Sequence[DeadEnd] = ()

    @property
    def source(self) -> Source:
        if self.dead_ends:
            return "instructions"
        return "instructions" if self.instruction and self.cause.source != "machine" else self.cause.source

    @property
    def is_particular(self) -> bool:
        """Whether the advice is for this project or machine, and not what any agent might be told."""
        return bool(self.instruction or self.dead_ends or self.cause.repair or "`" in self.sentence)

    @property
    def what_worked(self) -> str:
        then, step, _ = self.group.way_past
        return WAYS.get(then, "").format(step)

    @property
    def advice(self) -> str:
        line = self.instruction
        said = [self.cause.repair]
        for end in self.dead_ends:
            place = f"line {end.instruction.line} of {end.instruction.file}"
            said.append(f"Check {place}: it names `{end.path}`, which does not exist ({end.failures:,} of these).")
        if line:
            verb = "Change" if self.group.way_past[0] == "instead" else "Check"
            said.append(f"{verb} line {line.line} of {line.file}, which prescribes it.")
        if self.sentence:
            said.append(f'Add {"there" if line else "to CLAUDE.md or AGENTS.md"}: "{self.sentence}"')
        return " ".join(filter(None, said)) or "No cause is plain. Try it yourself, and write down what works."


def explained(found: Sequence[Group], successes: Successes, root_of: Callable[[str], str | None]) -> list[Pattern]:
    lines_of = cache(lambda project: instructions.read(root_of(project)))

    @cache
    def finder_of(project: str) -> DeadEnds | None:
        root = root_of(project)
        return DeadEnds(root, lines_of(project)) if root else None

    patterns = []
    for group in found:
        pattern = _pattern(group, successes, lines_of(group.project))
        finder = finder_of(group.project)
        ends = finder.of(group) if finder else []
        patterns.append(pattern._replace(dead_ends=ends, sentence="") if ends else pattern)
    return patterns


def _cause(group: Group, worked: int) -> Cause:
    """By what got past it, or else by its error. `worked` is how often the same command did."""
    if group.is_sandboxed:
        commonest = Counter(failure.command for failure in group.failures).most_common(_MOST_NAMED)
        return causes.sandbox(command for command, _ in commonest)
    if group.answered_by:
        return causes.stand_in(group.command.partition(" ")[0], group.answered_by)
    cause = causes.cause_of(group.error)
    if cause is not causes.MISSING_PROGRAM:
        return cause
    if not group.command:
        return causes.TOOLS_OWN_PROGRAM
    return causes.OFF_THE_PATH if worked >= group.size else cause


def _pattern(group: Group, successes: Successes, lines: Sequence[Instruction]) -> Pattern:
    worked = successes.count(group.project, group.command, until=group.last)
    cause = _cause(group, worked)
    # Then the command was sound, so no instruction or rule should speak against it.
    if group.answered_by or group.is_sandboxed:
        return Pattern(group=group, cause=cause, worked=worked, instruction=None, sentence="", rule="")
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
    if cause is causes.OFF_THE_PATH and then == "instead" and times >= FEWEST:
        return f"If `{group.command}` is not found, use `{step}`."
    option = re.search(_REJECTED_OPTION, group.error)
    if option and any(f"-{option[1]}" in failure.example.split() for failure in group.failures):
        return f"`{group.command}` does not take `-{option[1]}` here."
    return "" if cause is UNKNOWN else cause.rule.format(f"`{group.command}`" if group.command else group.tool)


def _rule(command: str, message: str) -> str:
    name = "avoid-" + re.sub(r"[^\w.]+", "-", command)[:70]
    values = {"id": name, "message": message}
    return f"[[rules]]\n{tomli_w.dumps(values)}commands = [{json.dumps(command)}]"
