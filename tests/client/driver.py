"""The real Claude Code client in a scratch repository, with an empty environment and a dummy key."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.client.api import ScriptedApi
from tests.helpers import BIN


class Session(NamedTuple):
    id: str
    requests: list  # one before each step of the script, and one after the last
    transcript: Path

    def told(self, request=-1):
        """All that one request gave the model, as JSON text. A request repeats what the earlier ones held."""
        sent = self.requests[request]
        return json.dumps([sent.get("system"), sent["messages"]], ensure_ascii=False)

    def result(self, call):
        """The `tool_result` block that the model got for a step."""
        contents = (message["content"] for message in self.requests[-1]["messages"])
        blocks = (block for content in contents if isinstance(content, list) for block in content)
        return next(block for block in blocks if block.get("tool_use_id") == call["id"])


class Client:
    def __init__(self, program, repo, home):
        self.program = program
        self.repo = repo
        self.config = home / ".claude"
        package = program.parent.parent / "@anthropic-ai/claude-code/package.json"
        self.version = tuple(map(int, json.loads(package.read_text())["version"].split(".")))
        tools = [str(Path(found).parent) for name in ("node", "git") if (found := shutil.which(name))]
        (home / "tmp").mkdir()
        self.env = {
            "HOME": str(home),
            "CLAUDE_CONFIG_DIR": str(self.config),
            "TMPDIR": str(home / "tmp"),
            "PATH": os.pathsep.join([str(program.parent), str(BIN), *tools, "/usr/bin", "/bin"]),
            "SHELL": "/bin/bash",
            "ANTHROPIC_API_KEY": "dummy-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def install(self, *options):
        """`hygiene install`, with this client as the one on PATH."""
        return self.command(BIN / "hygiene", "install", *options)

    def run(self, *steps, prompt="Carry on with the work.", resume=None, options=()):
        """One turn in print mode, in which the model takes these steps. `resume` is an earlier Session."""
        options = [*options, *(["--resume", resume.id] if resume else [])]
        with ScriptedApi(prompt, steps) as api:
            allowed = ("--allowedTools", "Bash,Read,Edit,Write")
            printed = self.command(self.program, "-p", prompt, "--output-format", "json", *options, *allowed, api=api)
        assert not api.steps, f"The client stopped early: {printed}"
        session = json.loads(printed)["session_id"]
        return Session(session, api.requests, next(self.config.glob(f"projects/*/{session}.jsonl")))

    def command(self, *argv, api=None):
        """Whatever is run, the only API that it is given is a scripted one."""
        if api is None:
            with ScriptedApi("", ()) as idle:
                return self.command(*argv, api=idle)
        done = subprocess.run(
            argv,
            cwd=self.repo.path,
            env=self.env | {"ANTHROPIC_BASE_URL": api.url},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
