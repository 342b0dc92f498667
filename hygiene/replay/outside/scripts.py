"""Today's scripts in yesterday's tree.

A script in the repository or the client's folder is copied to the same place in the scratch space and run from there.
Run where it stands, one that finds the note or its log through its own path would read and write the real ones.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from hygiene import places
from hygiene.replay.outside.hooks import Hook

_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|<>()"'\\])+""")
_CODE = re.compile(r"\.(?:py|[bz]?a?sh|fish|[cm]?[jt]s|rb|pl|php|lua|ps1|jq|awk|cmd|bat)$")
_INSTALLED = re.compile(r"(?:^|[\\/])(?:\.?venv|node_modules|\.git|__pycache__)(?:[\\/]|$)")
_PROJECT_VARIABLE = re.compile(r"\$(?:CLAUDE_PROJECT_DIR\b|\{CLAUDE_PROJECT_DIR(?::?-[^}]*)?\})")
_LARGEST = 4 << 20


class Places(NamedTuple):
    project: str
    config: str


class Scripts:
    """Points commands at the copies, and gathers the files to copy."""

    def __init__(self, real: Places, scratch: Places) -> None:
        self._real, self._scratch = real, scratch
        self.copies: dict[str, str] = {}  # today's file, by its place in the scratch space
        # A hook may count on a folder for its logs, which git does not track.
        tops = (real.config, os.path.join(real.project, ".claude"))
        inner = (entry.path for top in filter(os.path.isdir, tops) for entry in os.scandir(top) if entry.is_dir())
        self.folders = list(filter(None, map(self._moved, inner)))
        # hygiene-hook is to read the settings that the built-in replay reads.
        for path in (places.user_settings_file(), *places.project_settings_files(real.project)):
            if os.path.isfile(path) and (path.endswith("hygiene.toml") or "tool.hygiene" in _text(path)):
                self._copy(os.path.realpath(os.path.dirname(path)) + os.sep + os.path.basename(path))

    def rewritten(self, hook: Hook) -> Hook:
        plugin = self._plugin(hook.plugin) if hook.plugin else ""
        if hook.args is None:
            return hook._replace(command=self._line(hook.command, hook), plugin=plugin)
        words = [word.replace("${CLAUDE_PLUGIN_ROOT}", plugin) for word in (hook.command, *hook.args)]
        words = [
            self._word(word, hook) or self._redirected(_PROJECT_VARIABLE.sub(lambda _: self._scratch.project, word))
            for word in words
        ]
        return hook._replace(command=words[0], args=tuple(words[1:]), plugin=plugin)

    def _line(self, line: str, hook: Hook) -> str:
        previous = ""

        def replace(match: re.Match[str]) -> str:
            nonlocal previous
            before, previous = previous, match[0]
            word = "".join(shlex.split(match[0]))
            if os.name == "nt" and os.path.exists(match[0].strip("'\"")):
                word = match[0].strip("'\"")
            if before == "-m":
                self._module(word)
            elif re.fullmatch(r"-l?c", before) and re.search(r"sh\s+$", line[: match.start()].rstrip()[: -len(before)]):
                inner = self._line(word, hook)
                return match[0] if inner == word else shlex.quote(inner)
            written = line[: match.start()].rstrip().endswith(">")
            found = None if written else self._word(word, hook)
            return shlex.quote(found.replace(os.sep, "/")) if found else self._redirected(match[0])

        return _WORD.sub(replace, line)

    def _word(self, word: str, hook: Hook) -> str | None:
        """The path to put in a word's place, if it names a file that the hook would not otherwise find."""
        named = self._expanded(word)
        relative = not os.path.isabs(named)
        bases = [self._real.project] if hook.source else [os.getcwd(), self._real.project]
        path = next(filter(os.path.isfile, (os.path.abspath(os.path.join(base, named)) for base in bases)), None)
        if path is None or (os.path.basename(named) == named and shutil.which(named)):
            return None
        path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        moved = self._moved(path)
        if moved is None or _INSTALLED.search(path) or (os.access(path, os.X_OK) and "\0" in _text(path)):
            # Used where it stands. A document of this name, though, is the project's own.
            return None if relative and path.endswith(".md") else path
        if _is_script(path):
            self._script(path)
            # A relative path in a settings file fails once the session changes folder, and so it must here.
            return None if relative and hook.source else moved
        if moved.startswith(self._scratch.config) or path.endswith((".json", ".toml", ".yaml", ".yml")):
            self._copy(path)  # the hook's own settings
        return None if relative else moved

    def _redirected(self, text: str) -> str:
        """Any other mention of the real folders leads to their stand-ins."""
        for real, scratch in zip(reversed(self._real), reversed(self._scratch), strict=True):
            if os.path.dirname(real) != real and not _INSTALLED.search(text):
                moved = scratch.replace(os.sep, "/")
                text = moved.join(re.split(rf"(?<![\w./-]){re.escape(real)}(?![\w.-])", text))
        return text

    def _expanded(self, word: str) -> str:
        word = _PROJECT_VARIABLE.sub(lambda _: self._real.project, word)
        word = re.sub(r"^\$(?:CLAUDE_CONFIG_DIR\b|\{CLAUDE_CONFIG_DIR[^}]*\})", lambda _: self._real.config, word)
        return os.path.expanduser(re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", word))

    def _moved(self, path: str) -> str | None:
        path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        for real, scratch in zip(reversed(self._real), reversed(self._scratch), strict=True):
            if (path + os.sep).startswith(os.path.join(real, "")):
                return scratch + path[len(real) :]
        return None

    def _copy(self, path: str) -> bool:
        moved = self._moved(path)
        if not moved or moved in self.copies or not os.path.isfile(path) or os.path.getsize(path) > _LARGEST:
            return False
        self.copies[moved] = path
        return True

    def _script(self, path: str) -> None:
        """With its helpers: all of a folder of hooks, and anywhere else the code beside it that it names."""
        if not self._copy(path):
            return
        folder, words = os.path.dirname(path), set(re.findall(r"[\w-]+", _text(path)))
        if os.path.basename(folder).endswith("hooks"):
            for file in _files(folder):
                if not file.endswith((".log", ".jsonl", ".md")):
                    self._copy(file)
        for entry in os.scandir(folder):
            if entry.name.partition(".")[0] in words:
                for file in _files(entry.path) if entry.is_dir() else [entry.path]:
                    if _CODE.search(file):
                        self._script(file)

    def _module(self, name: str) -> None:
        top = os.path.join(self._real.project, name.partition(".")[0])
        for file in (f"{top}.py", *_files(top)):
            if file.endswith(".py"):
                self._script(file)

    def _plugin(self, folder: str) -> str:
        folder = os.path.realpath(folder)
        for file in _files(os.path.join(folder, "hooks")):
            self._script(file)
        if moved := self._moved(folder):
            for file in filter(_CODE.search, _files(folder)):
                self._copy(file)
        return moved or folder


def _files(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _INSTALLED.search(name)]
        yield from (os.path.join(parent, name) for name in names)


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read(200_000).decode(errors="replace")
    except OSError:
        return ""


def _is_script(path: str) -> bool:
    return bool(_CODE.search(path)) or _text(path).startswith("#!")
