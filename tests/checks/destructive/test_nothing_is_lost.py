"""When the guard passes a generated line of git commands, really running it in a scratch repository loses nothing."""

import os
import random
import shutil
import subprocess

import pytest

from tests.guarded import stops
from tests.helpers import Repo

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")

LINES = int(os.environ.get("HYGIENE_GENERATED_LINES", "25"))  # for each seed
FILES = ("a.txt", "b.txt", "src/c.txt", "src/d e.txt", "new.txt", "src/new.txt", "fresh/f.txt", "other.txt", ".env")
PATHS = (".", "a.txt", "b.txt", "src", "'src/d e.txt'", "new.txt", "other.txt", "fresh", "'*.txt'")
REVISIONS = ("HEAD", "HEAD~1", "other", "main")
# No soft or mixed reset goes to `other`: with a folder where HEAD has a file, `git stash` itself loses the folder.
STEPS = (
    *("add -A", "add P", "add -u", "add -N .", "commit -qm x", "commit -qam x", "reset -q", "reset -q HEAD~1"),
    "reset P",
    *("reset --soft HEAD~1", "restore --staged P", "rm -rq --cached P", "mv a.txt moved.txt", "stash", "stash -u"),
    *("stash -a", "stash -k", "stash push -u -- P", "stash pop", "stash apply", "checkout -q other", "switch -qc n"),
    *("branch keep", "merge -q --no-edit other"),
)
RISKS = (
    *("reset --hard", "reset --hard R", "checkout P", "checkout -- P", "checkout R -- P", "checkout -f R"),
    *("checkout -f", "checkout other", "switch -f other", "checkout -B main R", "restore P", "restore -s R P"),
    *("restore -SW P", "clean -f", "clean -fd", "clean -fdx", "clean -fX", "clean -f P", "rm -rf P", "stash drop"),
    *("stash clear", "branch -D other", "reset --merge", "reset --keep R", "mv -f a.txt P"),
    *("-C src checkout .", "-C src clean -fd"),
)


def untidy(repo, rng):
    """Gives the marks of the content that is in no commit. Each is a line, so that it is still seen after a merge."""
    marks = {}
    if rng.random() < 0.3:
        repo.write("b.txt", "only stashed\n")
        repo.git("stash", "-q")
        marks["stash"] = "only stashed"
    for name in rng.sample(FILES, rng.randint(1, 3)):
        marks[name] = f"only in {name}"
        repo.write(name, marks[name] + "\n")
        if name != ".env" and rng.random() < 0.35:
            repo.git("add", name)
    return set(marks.values())


def generated(rng):
    commands = [*rng.choices(STEPS, k=rng.randint(0, 3)), *rng.choices(RISKS, k=rng.randint(1, 2))]
    fill = {"P": PATHS, "R": REVISIONS}
    filled = [" ".join(rng.choice(fill.get(word, [word])) for word in command.split()) for command in commands]
    return "".join(f"git {command}{rng.choice([' && ', ' && ', ' && ', '; ', ' || '])}" for command in filled) + "true"


def all_that_is_left(repo):
    files = [path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts]
    stashes = repo.git("stash", "list", "--format=%H").split()
    held = repo.git("rev-list", "--objects", "--no-object-names", "--all", "--indexed-objects", *stashes)
    blobs = subprocess.run(["git", "cat-file", "--batch"], cwd=repo.path, input=held.encode(), capture_output=True)
    return b"".join([blobs.stdout, *(path.read_bytes() for path in files)]).decode(errors="replace")


@pytest.mark.parametrize("seed", range(4))
def test_a_passed_line_loses_no_uncommitted_content(tmp_path, seed):
    start = Repo(tmp_path / "start")
    start.commit("First", {".gitignore": ".env\n", "a.txt": "a\n", "src/c.txt": "c\n", "src/d e.txt": "d\n"})
    start.git("switch", "-qc", "other")
    start.commit("Other", {"other.txt": "o\n", "fresh": "a file here\n"})
    start.git("switch", "-q", "main")
    start.commit("Second", {"b.txt": "b\n"})
    start.git("branch", "second")
    shutil.rmtree(start.path / ".git/hooks", ignore_errors=True)
    rng, passed, losses = random.Random(seed), 0, []
    for number in range(LINES):
        repo = Repo(shutil.copytree(start.path, tmp_path / str(number)), init=False)
        marks, line = untidy(repo, rng), generated(rng)
        before = repo.git("status", "--short", "--ignored")
        if not stops(line, repo.path):
            passed += 1
            subprocess.run(["bash", "-c", line], cwd=repo.path, capture_output=True, stdin=subprocess.DEVNULL)
            left = all_that_is_left(repo)
            losses += [(line, mark, before) for mark in marks if mark not in left]
        shutil.rmtree(repo.path)
    print(f"{passed} of {LINES} passed")
    assert not losses, "\n".join(map(repr, losses))
    assert LINES / 5 < passed < LINES
