"""One git command under judgement: where it runs, and the paths that it names."""

from collections.abc import Sequence
from functools import cached_property

from hygiene import paths
from hygiene.checks.destructive.case import Case, within
from hygiene.checks.destructive.commits import History
from hygiene.checks.destructive.targets import FRESH, targets
from hygiene.checks.workspace import Unsettled
from hygiene.shell import Command, known
from hygiene.shell.options import Options, git_call


class NoRepository(Exception):
    """There, git fails and destroys nothing."""


class GitCase:
    """One git command. Asking where it runs is put off until that matters, since the answer may be unsettled."""

    def __init__(
        self, case: Case, command: Command, rule: str, verb: str, given: Options, place: str, config: dict[str, str]
    ) -> None:
        self.case, self.command, self.rule, self.verb = case, command, rule, verb
        self.given, self.config, self._place = given, config, place

    def in_each_folder(self) -> list["GitCase"]:
        """A call for each folder that a loop or `git submodule foreach` may run it in."""
        if known(self._place) or self.command.remote:
            return [self]
        found = targets(self.case, self.command, ".", self._place)
        sources = [git_call(hole.source) for _, hole in self.case.line.holes_in(self._place) if hole.source]
        listed = found[1:] or any(source and source.verb == "submodule" for source in sources)
        if not listed or any(one.picks or one.glob for one in found):
            return [self]
        folders = [one.path.removesuffix("/.") or "/" for one in found]
        return [GitCase(self.case, self.command, self.rule, self.verb, self.given, one, self.config) for one in folders]

    @cached_property
    def folder(self) -> str:
        if self.command.remote:
            raise Unsettled(f"git's state on {self.command.remote} cannot be read from here")
        places = (
            [self._place]
            if known(self._place)
            else [one.path for one in targets(self.case, self.command, ".", self._place) if not one.picks]
        )
        if len(places) != 1 or "*" in places[0]:
            raise Unsettled(f"the folder that it runs in, {self.command.show(self._place)}, is not known")
        folder = self.case.workspace.real(places[0])
        if FRESH in folder or self.case.is_new(folder + "/.git"):
            outer = None if self.case.workspace.blind else self.case.workspace.root(folder.replace(FRESH, ""))
            if not outer or any(path.endswith("/.git") for path in self.case.created):
                raise NoRepository
        if self.case.workspace.kind(folder) != "folder":
            raise NoRepository
        return folder

    @cached_property
    def root(self) -> str:
        if root := self.case.workspace.root(self.folder):
            return root
        raise NoRepository

    @cached_property
    def history(self) -> History:
        return History(self.case, self.command, self.root)


def pathspecs_of(call: GitCase, words: Sequence[str]) -> list[str] | None:
    """None if there is nothing to match. A word that cannot be known may be any path."""
    made = []
    for word in words:
        if known(word):
            word = word.replace("\\", "/") if call.command.dialect != "bash" else word
            outside = not word.startswith(":") and not within(
                call.case.workspace.real(paths.canonical(word, call.folder)), call.root
            )
            made += [word] if word and not outside else []
        elif all(hole.kind in ("opaque", "output") for _, hole in call.case.line.holes_in(word)):
            found = targets(call.case, call.command, word, call.folder)
            sources = [hole.source for _, hole in call.case.line.holes_in(word) if hole.source]
            listed_by_git = any(source.words[:2] in (["git", "ls-files"], ["git", "diff"]) for source in sources)
            inside = [one.path for one in found if within(one.path, call.root)]
            made += inside if inside or listed_by_git else [":/"]
        else:
            made += [
                one.path for one in targets(call.case, call.command, word, call.folder) if within(one.path, call.root)
            ]
    return [":/"] if len(made) > 500 or call.given.has("--pathspec-from-file") else made or None
