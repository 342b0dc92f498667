import json
import os
import subprocess

import pytest

from hygiene.live import entry
from hygiene.store import journal
from hygiene.store.sessions import SessionState
from tests.helpers import BIN, hook, lines


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))


@pytest.mark.parametrize("raw", [b"", b"{", b"[]", b"\xff\xfe\x00", b'{"hook_event_name": 3}'])
def test_bad_input_is_logged_and_told_once(raw):
    runs = [subprocess.run([BIN / "hygiene-hook"], input=raw, capture_output=True) for _ in range(2)]
    assert [(done.returncode, done.stderr) for done in runs] == [(0, b"")] * 2
    assert "The hook's input" in json.loads(runs[0].stdout)["systemMessage"]
    assert runs[1].stdout == b""
    assert sum("faults" in record for record in journal.records()) == 2


def test_bad_settings_are_told_once_and_the_defaults_stand_in(repo):
    repo.commit("Grow", {"HANDOFF.md": lines(401), "hygiene.toml": "max_line = 3\n"})
    said = hook("SessionStart", repo.path)["systemMessage"]
    assert "HANDOFF.md has 401 lines" in said
    assert said.count("Did you mean `max_lines`?") == 1
    assert "max_line" not in json.dumps(hook("SessionStart", repo.path))


@pytest.mark.parametrize("spoil", [lambda path: path.write_text("max_lines = " + "9" * 5_000), os.mkfifo])
def test_no_settings_file_can_take_the_guard_down(repo, spoil):
    spoil(repo.path / "hygiene.toml")
    answer = hook("PreToolUse", repo.path, tool_name="Bash", tool_input={"command": "git push --force"})
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "hygiene.toml is not" in answer["systemMessage"]


def test_a_configured_note_that_is_gone_is_told(repo):
    repo.write("hygiene.toml", '[[notes]]\npath = "PLAN.md"\n')
    assert "There is no PLAN.md" in hook("SessionStart", repo.path)["systemMessage"]


def test_with_no_room_for_state_it_still_warns_and_only_once(repo, home):
    repo.commit("Grow", {"HANDOFF.md": lines(401)})
    (home / ".claude/hygiene").write_text("A file, where the folder should be")
    said = hook("SessionStart", repo.path)["systemMessage"]
    assert ("HANDOFF.md has" in said, said.count("The session goes on")) == (True, 1)
    again = json.dumps(hook("SessionStart", repo.path))
    assert ("HANDOFF.md has" in again, "The session goes on" in again) == (False, False)


def test_a_ledger_that_cannot_be_opened_does_not_undo_a_denial(repo, monkeypatch):
    monkeypatch.setattr("hygiene.coffee.live.Bookkeeper", None)
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo.path), "tool_name": "Bash"}
    raw = json.dumps(payload | {"tool_input": {"command": "git push --force"}}).encode()
    answer = json.loads(entry.respond(raw))
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "The session goes on" in answer["systemMessage"]


def test_a_spare_state_folder_that_another_user_owns_is_not_believed(home, monkeypatch):
    (home / ".claude/hygiene").write_text("A file, where the folder should be")
    SessionState("s").put("key", "value")
    assert SessionState("s").get("key") == "value"
    another_user = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: another_user)
    assert SessionState("s").get("key") is None


def test_a_session_id_cannot_lead_out_of_the_state_folder(repo, home):
    repo.commit("Grow", {"HANDOFF.md": lines(401)})
    assert hook("SessionStart", repo.path, "../../../escaped")
    assert [path.parent.name for path in home.parent.rglob("*escaped*")] == ["sessions-1"]
