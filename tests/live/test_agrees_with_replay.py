"""Random sessions against real git give the same findings live and in replay."""

import json
import random
import subprocess
import time

import pytest

from hygiene.live import gate, hook
from hygiene.store import journal
from tests.helpers import lines, user_settings
from tests.timeline import HOUR, T0, Session, replay

NOTES = ("HANDOFF.md", "docs/RESUME-HERE.md", "CLAUDE.md")
COMMANDS = (
    "git add -A && git commit -q -m '{}'",
    "git add -A && git commit -m '{}'",
    "git add -A; git commit -qm '{}' 2>&1 | tail -1",
    "git add -A; git commit -qm '{}' && false",
    "git commit -qm '{}' >/dev/null 2>&1; true",
    "git commit -q --allow-empty -m '{}'",
    "git commit -qa --allow-empty --amend -m '{}'",
    "touch .git/index.lock; git commit -qam '{}'; rm .git/index.lock",
    "git commit --dry-run -am '{}'",
    "echo 'git commit -m {}'",
)


class LiveSession(Session):
    """Runs this file's own commands for real, with the hook before and after each, on a supplied clock."""

    def __init__(self, repo, name, at, monkeypatch):
        super().__init__(repo, name, at)
        self.monkeypatch = monkeypatch
        monkeypatch.setattr(time, "time", lambda: self.time)
        self.send("SessionStart")

    def send(self, event, **fields):
        raw = json.dumps({"hook_event_name": event, "session_id": self.session, "cwd": self.cwd, **fields}).encode()
        if gate.wanted(raw):
            hook.answer(raw)

    def edit(self, name, count):
        id = self.write(name, lines(count, f"at {self.time}"))
        given = {"file_path": f"{self.cwd}/{name}"}
        self.send("PostToolUse", tool_name="Write", tool_input=given, tool_use_id=id, tool_response={})

    def run(self, command):
        self.time += 5
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        self.send("PreToolUse", **call, tool_use_id=(id := self.call("Bash", command=command)))
        for who in ("AUTHOR", "COMMITTER"):
            self.monkeypatch.setenv(f"GIT_{who}_DATE", f"{self.time} +0000")
        done = subprocess.run(["bash", "-c", f"exec 2>&1; {command}"], stdout=subprocess.PIPE, text=True)
        if done.returncode:
            self.send("PostToolUseFailure", **call, tool_use_id=id, error=f"Exit code {done.returncode}\n{done.stdout}")
        else:
            self.send("PostToolUse", **call, tool_use_id=id, tool_response={"stdout": done.stdout})
        self.shell_result(id, done.stdout, done.returncode)


@pytest.mark.parametrize("seed", range(12))
def test_live_and_replay_agree(repo, monkeypatch, seed):
    user_settings('off = ["coffee", "guard"]\n')
    chance = random.Random(seed)
    repo.commit("Start", {"HANDOFF.md": lines(chance.choice((400, 401)))}, at=T0 - HOUR)
    for number in range(3):
        session = LiveSession(repo, f"s{number}", T0 + number * HOUR, monkeypatch)
        for step in range(8):
            if chance.random() < 0.4:
                session.edit(chance.choice(NOTES), chance.choice((5, 400, 401, 450)))
            else:
                session.run(chance.choice(COMMANDS).format(f"Step {number}.{step}"))
        session.run(f"git add -A; git commit -qm 'End {number}'")
        session.save()
    said = [(record, one) for record in journal.records() for one in record.get("said", ())]
    live = {(record["session"], record["call"], one["trigger"], one["note"], one["text"]) for record, one in said}
    replayed = {
        (f["session"], f["id"], f["kind"], f["subject"], f"[hygiene:note-size] {f['message']}")
        for f in replay()["findings"]
        if f["decided"]
    }
    assert live == replayed != set()
