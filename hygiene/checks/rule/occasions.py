"""Where in an event a rule applies."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hygiene import paths
from hygiene.checks.destructive.patterns import MAX_GLOB, like
from hygiene.checks.project import Project
from hygiene.checks.rule import commands, texts, waking, writes
from hygiene.checks.rule.writes import Write
from hygiene.config import globs
from hygiene.config.rules import OwnRule
from hygiene.model import Call, TurnEnd
from hygiene.shell import Command


class Occasion(NamedTuple):
    subject: str  # the command, or the path from the project's root
    doubt: str = ""  # why it may be no occasion at all
    command: Command | None = None  # whose message a rule may read
    write: Write | None = None


def at_stop(rule: OwnRule, end: TurnEnd, project: Project) -> Iterator[Occasion]:
    if rule.everywhere or project.inside(end.cwd) is not None:
        yield from _narrowed(rule, Occasion("the end of the turn"), project.inside(end.cwd), [end.branch])


def in_tool_call(rule: OwnRule, call: Call, project: Project) -> Iterator[Occasion]:
    for write in writes.by_tool(call):
        yield from _of_write(rule, write, _branch_at(write.path, call.cwd, call.branch, project), project)


def in_command(rule: OwnRule, command: Command, call: Call, branch: str, project: Project) -> Iterator[Occasion]:
    """`branch` is the one that is checked out in the call's folder, as the line reaches the command."""
    if command.remote or (rule.unless and commands.is_exempt(command, rule.unless)):
        return
    for write in writes.by_command(command) if rule.edits else ():
        yield from _of_write(rule, write, _branch_at(write.path, call.cwd, branch, project), project)
    if commands.matching(command, rule.commands) and (not rule.reads_text or texts.has_message(command)):
        yield from _of_command(rule, command, call, branch, project)


def _of_command(rule: OwnRule, command: Command, call: Call, branch: str, project: Project) -> Iterator[Occasion]:
    occasion = Occasion(command.show(command.text), command=command)
    if commands.may_be_exempt(command, rule.unless):
        occasion = occasion._replace(doubt="It runs inside a command that may be exempt.")
    if commands.in_new_folder(command) and not rule.everywhere:
        return
    place = commands.folder_of(command)
    folder = project.inside(place or call.cwd)
    if place is None and (rule.folders or rule.branches):
        yield occasion._replace(doubt="The line does not show the folder in which it runs.")
    elif folder is not None or rule.everywhere:
        branch = _branch_at(place or call.cwd, call.cwd, branch, project)
        yield from _narrowed(rule, occasion, folder, commands.branches_concerned(command, branch))


def _of_write(rule: OwnRule, write: Write, branch: str, project: Project) -> Iterator[Occasion]:
    path = project.inside(write.path)
    has_text = write.how in ("part", "whole")
    if not path or (rule.reads_text and (not has_text or write.new == "")):
        return
    # Without text, the path may be a folder's, and `dist/` selects only what is in one.
    is_a_listed_folder = not has_text and globs.selects([glob for glob in rule.edits if glob[-1:] == "/"], f"{path}/\0")
    takes_one_along = write.how == "tree" and any(_lies_within(glob, path) for glob in rule.edits)
    if globs.selects(rule.edits, path) or is_a_listed_folder or takes_one_along:
        yield from _narrowed(rule, Occasion(path, write=write), path.rpartition("/")[0], [branch])


def _lies_within(glob: str, tree: str) -> bool:
    """Whether all that a glob selects is in a tree. The tree's path may have wildcards, as in `rm -r src/*`."""
    start, names = waking.fixed_start(glob), tree.lower().split("/")
    if len(names) > len(start) or len(tree) > MAX_GLOB:
        return False
    pairs = zip(start, names, strict=False)
    return all(like(fixed, name) and (fixed[:1] != "." or name[:1] == ".") for fixed, name in pairs)  # as a shell does


def _branch_at(path: str, cwd: str, branch: str, project: Project) -> str:
    """The call's branch holds only in its own working tree."""
    inside = project.inside(cwd)
    top = cwd[: len(cwd) - len(inside or "")]
    from_top = paths.relative(path, top)
    return branch if from_top is not None and from_top.lower() == (project.inside(path) or "").lower() else ""


def _narrowed(rule: OwnRule, occasion: Occasion, folder: str | None, branches: Sequence[str]) -> Iterator[Occasion]:
    if rule.folders and not _covers_folder(rule.folders, folder):
        return
    if not rule.branches or any(name and commands.covers_branch(rule.branches, name) for name in branches):
        yield occasion
    elif "" in branches:
        yield occasion._replace(doubt="The branch is not known.")


def _covers_folder(wanted: Sequence[str], folder: str | None) -> bool:
    """A glob covers the folders below it too; "." is the root alone."""
    if not folder:
        return folder == "" and any(glob in (".", "./", "/", "*", "**") for glob in wanted)
    return globs.selects(wanted, f"{folder}/\0")
