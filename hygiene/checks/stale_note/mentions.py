"""The words of a note that could be paths or tasks. History decides which of them were."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, repeat
from typing import NamedTuple

from hygiene import paths

# ASCII only, since Chinese puts no space around a path. Any other path is seen where it stands in backticks or a link.
_WORD = r"(?a)[\w@.+*~$/\\:-]+(?:(?<=/)[\[({<])?"  # with the bracket, `app/[id]` is not taken for `app/`
_QUOTED = r"`([^`]+)`|\]\(([^)#]+)"
_BRANCH = r"^(.*?)[├└][─-]+ ?([^\s#]+)"
_RUNNERS = ("npm ", "yarn ", "bun ", "make ", "pdm ")
_RUN = r"(?a)(?:^|[&|;(] *|\$ |=\S+ )(npm|pnpm|yarn|bun|make|pdm) ([^&|;#)]+)"
_VALUED_OPTIONS = ("-C", "-f", "-F", "-w", "--filter", "--prefix", "--cwd", "--dir", "--workspace", "workspace")
# Without `run`, these are the package manager's own commands, whatever scripts there once were.
_BUILT_IN = ("install", "add", "audit", "publish", "pack", "link", "update", "upgrade", "version", "deploy", "setup")
_Words = list[tuple[str, tuple[str, ...]]]  # a line's mentions: each as it is written, and its meanings


class Mention(NamedTuple):
    line: int  # from 1
    written: str
    meanings: tuple[str, ...]  # the paths from the root, or the task, that it could stand for


@lru_cache(maxsize=1024)
def of_paths(note: str, text: str) -> list[Mention]:
    home = "" if paths.is_absolute(note) else posixpath.dirname(note)
    lines = text.split("\n")
    by_line = list(map(_paths_in, lines, repeat(home)))
    if "─" in text:
        for number, path in _drawn_paths(lines):
            by_line[number - 1] = [(path, _meanings(path, home))]
    return _numbered(by_line)


def _numbered(by_line: list[_Words]) -> list[Mention]:
    """Most lines hold no mention, and history holds millions of lines, so those are passed over in bulk."""
    with_words = compress(enumerate(by_line, 1), by_line)
    return [Mention(number, written, meanings) for number, words in with_words for written, meanings in words]


@lru_cache(maxsize=16_384)  # a note's revisions share most of their lines
def _paths_in(line: str, home: str) -> _Words:
    words = [_trimmed(word) for word in re.findall(_WORD, line) if "." in word or "/" in word]
    words = [word for word in words if "." in word or "/" in word]
    for code, target in re.findall(_QUOTED, line):
        if target:
            words.append(target.strip("<>").lstrip("/").replace("%20", " "))
        elif "." in code or "/" in code or code[0].isupper():  # as `Makefile`
            words.append(code)
    folders = [posixpath.join(home, folder) for folder in re.findall(r"\bcd ([\w./-]+)", line)] if "cd " in line else []
    return [(word, _meanings(word, home, *folders)) for word in dict.fromkeys(words) if word]


def _trimmed(word: str) -> str:
    """Without emphasis, an import's @, a full stop, or the line or symbol after a colon."""
    return word.lstrip("*@:").partition(":")[0].rstrip("*.")


def _meanings(word: str, *folders: str) -> tuple[str, ...]:
    """A note may write a path from the root, or from its own folder."""
    path = word.replace("\\", "/")
    if path.startswith(("/", "~", "$")):
        return ()
    meanings = []
    for folder in dict.fromkeys((*folders, "")):
        full = posixpath.normpath(f"{folder}/{path}" if folder else path)
        if full == "." or full.startswith(("..", "/")):
            continue
        if not path.endswith("/"):
            meanings.append(full)
        if "/" in path:
            meanings.append(f"{full}/")
    return tuple(meanings)


def _drawn_paths(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The whole path of each entry in a drawing such as `tree` makes, by its line."""
    above: list[tuple[int, str]] = []  # the entries that hold this one, each with its indentation
    for number, line in enumerate(lines, 1):
        branch = re.match(_BRANCH, line) if "─" in line else None
        if branch:
            depth = len(branch[1])
            above = [entry for entry in above if entry[0] < depth]
            above.append((depth, branch[2]))
            yield number, posixpath.join(*(name for _, name in above))
        elif not line.lstrip().startswith("│"):
            top = "".join(line.split()[:1])
            above = [(-1, top)] if "/" in top else []


@lru_cache(maxsize=1024)
def of_tasks(text: str) -> list[Mention]:
    """Only in code, since "make sure" is no command."""
    if not any(runner in text for runner in _RUNNERS):
        return []
    return _numbered(list(map(_tasks_in, text.split("\n"))))


@lru_cache(maxsize=16_384)
def _tasks_in(line: str) -> _Words:
    if not any(runner in line for runner in _RUNNERS):
        return []
    found: _Words = []
    for code in line.split("`")[1::2] or [_bare_command(line)]:
        for runner, rest in re.findall(_RUN, code.strip()):
            found += [(written, (task,)) for written, task in _tasks_run(runner, rest.split())]
    return found


def _bare_command(line: str) -> str:
    """What could be a command in a line without backticks. `npm run` cannot be prose, wherever it stands."""
    run = re.search(r"(?a)\b(?:p?npm|yarn|bun|pdm) run ", line)
    if run:
        return line[run.start() :]
    command = line.partition("#")[0]
    plain_words = [word for word in command.rpartition("make ")[2].split() if word.isalpha()]
    return command if len(plain_words) <= 2 else ""


def _tasks_run(runner: str, arguments: list[str]) -> list[tuple[str, str]]:
    """Each task that a command runs: as a message shows it, and by its name."""
    words = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before not in _VALUED_OPTIONS and word not in _VALUED_OPTIONS and word[0] != "-" and "=" not in word:
            words.append(word.rstrip(".,:"))
    if runner == "make":
        return [(f"`make {word}`", f"/make/{word}") for word in words]
    explicit = words[:1] in (["run"], ["run-script"])
    name = "".join(words[1:2] if explicit else words[:1])
    shorthands = {"npm": name in ("test", "start"), "bun": name not in (*_BUILT_IN, "test", "build"), "pdm": False}
    if not name or not (explicit or shorthands.get(runner, name not in _BUILT_IN)):
        return []
    written = f"`{runner} run {name}`" if explicit else f"`{runner} {name}`"
    return [(written, f"/{'pdm' if runner == 'pdm' else 'npm'}/{name}")]
