"""Which commits would be left with no branch or tag, and whether their changes live on elsewhere."""

from collections.abc import Iterator, Sequence

from hygiene.checks.destructive.case import Case, Hit, listed
from hygiene.checks.destructive.tree import steps
from hygiene.shell import Command, known
from hygiene.shell.options import Options, options
from hygiene.text import plural

MAX_COMMITS = 500  # compared when looking for a squash or a rebase
_DIFF = ("-p", "-U0", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv")
_MAIN_LINES = ("main", "master", "develop", "dev", "trunk")
_READING = ("status", "diff", "log", "show", "add", "commit")  # these leave the working files as they are
NEW_COMMIT = "(made earlier on the line)"


class History:
    """A repository's refs as the line's earlier steps leave them."""

    def __init__(self, case: Case, command: Command, root: str) -> None:
        self.case, self.command, self.root = case, command, root
        self.branch = self.ask("symbolic-ref", "-q", "--short", "HEAD", may_fail=True).strip()
        self.kept: dict[str, str] = {}  # refs that the line makes, and the revisions that they hold
        self.dropped: list[str] = []
        self.grown: set[str] = set()  # the branches that the line commits to
        self._head = "HEAD"
        for step, call, _ in steps(case, root):
            self._follow(step, call.verb, options(call.args, "-b -B -c -C -m -F -o -X -s"))

    def ask(self, *args: str, stdin: str = "", may_fail: bool = False) -> str:
        return self.case.workspace.git_says(self.root, *args, stdin=stdin, may_fail=may_fail)

    def resolve(self, revision: str) -> str:
        """The commit's hash; "" if there is none."""
        revision = "@{-1}" if revision == "-" else revision
        if revision.startswith("HEAD") and revision[4:5] in ("", "~", "^"):
            revision = self._head + revision[4:]
        revision = self.kept.get(f"refs/heads/{revision.removeprefix('refs/heads/')}", revision)
        if not known(revision) or revision.startswith("-"):
            return ""
        return self.ask("rev-parse", "-q", "--verify", revision + "^{commit}", may_fail=True).strip()

    def _follow(self, step: Command, verb: str, given: Options) -> None:
        sure, words = self.command.needs_success_of(step), given.operands
        if verb in ("checkout", "switch"):
            new = given.value("-b", "-B", "-c", "-C")
            start = self.resolve(words[0] if words else "HEAD")
            if new and start:
                self.grown |= {new} if self.branch in self.grown and not words else set()
                self.kept[f"refs/heads/{new}"], self._head, self.branch = start, start, new
            elif len(words) == 1 and start and given.after_dashes is None:
                self._head, self.branch = start, "" if given.has("--detach") else words[0]
        elif verb in ("branch", "tag") and given.has("-d", "-D", "--delete"):
            self.drop([f"refs/{'heads' if verb == 'branch' else 'tags'}/{name}" for name in words])
        elif verb in ("branch", "tag") and words and not given.has("-l", "--list", "-m", "-M", "--contains"):
            ref, start = f"refs/{'heads' if verb == 'branch' else 'tags'}/{words[0]}", (words[1:] or ["HEAD"])[0]
            if (sure or (self.command.needs_run_of(step) and not self.resolve(ref))) and (held := self.resolve(start)):
                self.kept[ref] = held
                self.grown |= {words[0]} if self.branch in self.grown and start == "HEAD" else set()
        elif verb == "bundle" and sure and words[:1] == ["create"]:
            self.kept |= {f"bundle {name}": held for name in words[2:] if (held := self.resolve(name))}
        elif verb == "cherry-pick" and sure and not given.given:
            for name in words:  # a single commit stands for its branch only if this one has all the earlier ones
                start, dots, end = name.rpartition("..")
                held, here = self.resolve(end), self.resolve("HEAD")
                before = self.resolve(start if dots else end + "^")
                if held and here and before and not self.ask("rev-list", "-1", before, "--not", here):
                    self.kept[f"picked {name}"] = held
        elif verb == "commit":
            self.grown = (self.grown | {self.branch}) if not given.has("--allow-empty") else self.grown
        elif verb == "push" and given.has("-d", "--delete"):
            self.drop([f"refs/remotes/{words[0]}/{name}" for name in words[1:]])
        elif verb in ("push", "merge") and sure and not given.has("-n", "--dry-run", "--abort"):
            for name in words if verb == "merge" else words[1:] or ["HEAD"]:
                source = name.lstrip("+").partition(":")[0]
                if source and (held := self.resolve(source)):
                    self.kept[f"{verb} {name}"] = held
                    self.grown.discard(self.branch if source == "HEAD" else source)

    def drop(self, refs: Sequence[str]) -> None:
        self.dropped += refs
        self.kept = {ref: held for ref, held in self.kept.items() if ref not in refs}

    def left_by_move(self, target: str, branch: str | None = None) -> list[str]:
        """The commits that are lost if a branch, by default the current one, is moved to a target or deleted."""
        branch = self.branch if branch is None else branch
        tip = self.resolve(f"refs/heads/{branch}" if branch else "HEAD")
        new = [NEW_COMMIT] if self.grown == {branch} else []
        kept = self.resolve(target) if target else ""
        return new + (self.orphans(tip, [f"refs/heads/{branch}"], kept) if tip and tip != kept else [])

    def orphans(self, tip: str, without: Sequence[str], kept: str = "") -> list[str]:
        """As `hash subject`, leaving out empty commits and those whose changes another branch has."""
        gone = [*without, *self.dropped, "refs/stash"]
        holders = [*filter(None, [kept]), *(held for ref, held in self.kept.items() if ref not in gone)]
        others = ["--not", *holders, *(f"--exclude={ref}" for ref in gone if known(ref)), "--glob=refs/*"]
        log = self.ask(
            "log", "--format=%x01%h %s", "--name-only", "--no-renames", f"-{MAX_COMMITS}", tip, *others, "--"
        )
        entries = [entry.strip().partition("\n") for entry in log.split("\x01")]
        found = [title for title, _, files in entries if files.strip()]
        if not found:
            return []
        refs = [f"refs/{place}/{name}" for place in ("heads", "remotes/origin") for name in (self.branch, *_MAIN_LINES)]
        lines = self.ask("for-each-ref", "--format=%(objectname)", *(ref for ref in refs if ref not in gone)).split()
        return [] if any(self._lives_on(tip, base) for base in dict.fromkeys([*holders, *lines])) else found

    def _lives_on(self, tip: str, base: str) -> bool:
        """Whether `base` has the same changes as `tip`: squashed into one commit, or commit by commit."""
        fork = self.ask("merge-base", tip, base, may_fail=True).strip()
        if not fork or fork == base:
            return False
        names = self.ask("diff-tree", "-r", "-z", "--name-only", "--no-renames", fork, tip).split("\0")[:-1]
        files = [f":(literal){name}" for name in names] if len(names) <= 200 else []
        if not names:
            return False
        if not self.ask("diff-tree", "-r", "--name-only", tip, base, "--", *files):
            return True
        log = ("log", "--no-merges", "--format=commit %H", *_DIFF, f"-{MAX_COMMITS}")
        theirs = self._patch_ids(self.ask(*log, f"{fork}..{base}", "--", *files))
        if not theirs:
            return False
        whole = self._patch_ids(self.ask("diff-tree", *_DIFF, fork, tip))
        return whole <= theirs or self._patch_ids(self.ask(*log, f"{fork}..{tip}", "--")) <= theirs

    def _patch_ids(self, patches: str) -> set[str]:
        lines = self.ask("patch-id", "--stable", stdin=patches).splitlines() if patches else []
        return {line.split()[0] for line in lines}

    def hits(self, rule: str, lost: list[str], revision: str) -> Iterator[Hit]:
        if lost:
            tip = self.resolve(revision)
            save = self.keep([tip]) if tip and NEW_COMMIT not in lost else ""
            yield Hit(rule, f"{plural(len(lost), 'commit')} that no other branch or tag has: {listed(lost)}", (), save)

    def keep(self, commits: Sequence[str]) -> str:
        return " && ".join(self.case.git(self.root, "branch", f"saved/{one[:8]}", one[:12]) for one in commits)

    def stash_is_spare(self, stash: str) -> bool:
        """Whether a ref holds the stash, or all its files are the same in the working tree."""
        if stash in self.kept.values() or self.ask("for-each-ref", "--contains", stash, "refs/heads", "refs/tags"):
            return True
        raw = self.ask("diff-tree", "-r", "-z", "--no-renames", f"{stash}^", stash)
        if self.resolve(f"{stash}^3"):
            raw += self.ask("diff-tree", "-r", "-z", "--root", "--no-commit-id", f"{stash}^3")
        fields = raw.split("\0")[:-1]
        blobs = {name: head.split()[3] for head, name in zip(fields[::2], fields[1::2], strict=True) if head[-1] != "D"}
        staged = self.ask("diff-tree", "-r", "-z", "--diff-filter=AM", f"{stash}^", f"{stash}^2").split("\0")[:-1]
        if any(blobs.get(name) != head.split()[3] for head, name in zip(staged[::2], staged[1::2], strict=True)):
            return False
        if self.case.git_steps and any(call.verb not in _READING for _, call, _ in steps(self.case, self.root)):
            return False
        now = self.ask("hash-object", "--no-filters", "--stdin-paths", stdin="\n".join(blobs), may_fail=True)
        return now.split() == list(blobs.values())
