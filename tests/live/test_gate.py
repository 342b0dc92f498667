"""That the gate drops nothing the guard would stop is asserted for every line in the guard's own tests."""

import json
import subprocess
import sys

import pytest

from hygiene.live import gate, hook


def payload(event, cwd, tool="Bash", response=None, **given):
    fields = {"hook_event_name": event, "cwd": str(cwd), "session_id": "s", "tool_name": tool, "tool_input": given}
    return json.dumps({**fields, "tool_response": response}).encode()


PROSE = "Never rm -rf or git reset --hard -> it's lost. " * 3


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("git status && git log --format=%h | head", False),
        ("pytest -q 2>&1 >/dev/null", False),
        ("git push -u origin topic; git branch -a", False),
        (f'gh pr create --title a --body "{PROSE}"', False),
        (f"gh pr create --body \"$(cat <<'EOF'\n{PROSE}\nEOF\n)\"", False),
        (f'gh pr create --body "{PROSE} $(rm a)"', True),
        (f'gh pr create --body "{PROSE} `rm a`"', True),
        (f"gh pr create --body-file - <<'EOF'\n{PROSE}\nEOF\nrm a", True),
        (f"gh pr create --body '{'text ' * 30}'; bash -c -m 'rm a'", True),
        ("git -C a commit -q", True),
        ("git push -uf", True),
        ("git push origin '+a'", True),
        ("r''m a", True),
        ("r${x}m a", True),
        ("echo>a", True),
    ],
)
def test_shell_calls(tmp_path, command, wanted):
    assert gate.wanted(payload("PreToolUse", tmp_path, command=command)) == wanted


def test_other_events(tmp_path):
    assert gate.wanted(payload("PostToolUse", tmp_path, command="git commit"))
    assert not gate.wanted(payload("PostToolUse", tmp_path, command="rm a"))
    assert gate.wanted(payload("PostToolUse", tmp_path, "Edit", file_path="docs/HANDOFF.md"))
    assert gate.wanted(payload("PostToolUse", "/p", "Read", {"file": {"truncatedByTokenCap": True}}, file_path="a"))
    assert not gate.wanted(payload("PostToolUse", "/p", "Read", {"file": {}}, file_path="HANDOFF.md"))
    assert all(map(gate.wanted, (payload("PostToolUseFailure", "/p"), payload("Stop", "/p"), b"{", b"[]", b"\xff")))


def test_a_file_that_the_agent_made_is_known_even_if_the_gate_fails(repo, monkeypatch):
    repo.commit("Start")
    repo.write("probe.py", "print(1)\n")
    monkeypatch.setattr(gate, "_wakes_a_check", None)
    written = payload("PostToolUse", repo.path, "Write", {"type": "create"}, file_path="probe.py")
    assert gate.wanted(written) and hook.answer(written) == b""
    assert hook.answer(payload("PreToolUse", repo.path, command="rm probe.py")) == b""


def test_the_cache_follows_the_settings_and_survives_damage(repo, home):
    edit = payload("PostToolUse", repo.path, "Edit", file_path="zebra.txt")
    assert not gate.wanted(edit)
    repo.write("hygiene.toml", '[[notes]]\npath = "zebra.txt"\n')
    assert gate.wanted(edit)
    for file in (home / ".claude/hygiene/cache").iterdir():
        file.write_bytes(b"damaged")
    assert gate.wanted(edit) and not gate.wanted(payload("PreToolUse", repo.path, command="ls"))


def test_the_cache_follows_the_clients_memory_folder(repo, tmp_path):
    edit = payload("PostToolUse", repo.path, "Edit", file_path=str(tmp_path / "zebra/topic.md"))
    assert not gate.wanted(edit)
    repo.write(".claude/settings.local.json", json.dumps({"autoMemoryDirectory": str(tmp_path / "zebra")}))
    assert gate.wanted(edit)


def test_the_fast_path_imports_almost_nothing(tmp_path):
    raw = payload("PreToolUse", tmp_path, command="ls")
    gate.wanted(raw)
    code = "import sys, json, marshal; old = set(sys.modules); from hygiene.live import entry, gate; "
    code += "assert not gate.wanted(sys.stdin.buffer.read()); print(*set(sys.modules) - old)"
    done = subprocess.run([sys.executable, "-c", code], input=raw, capture_output=True, check=True)
    loaded = set(done.stdout.decode().split())
    assert loaded.isdisjoint({"typing", "hygiene.model", "hygiene.config", "hygiene.checks"})
    assert {name.partition(".")[0] for name in loaded} == {"hygiene"}
