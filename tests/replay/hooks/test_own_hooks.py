import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from tests.helpers import BIN, ROOT, hygiene, hygiene_json, lines
from tests.timeline import HOUR, T0, Session, replay

PYTHON = shlex.quote(sys.executable)
OLD, NEW = (f"{PYTHON} {shlex.quote(str(ROOT / 'examples' / f'{name}_hook.py'))}" for name in ("old", "new"))
LONG = {"HANDOFF.md": lines(450)}
SPY = """
import json, os, subprocess, sys, tempfile
payload = json.load(sys.stdin)
git = lambda *args: subprocess.run(["git", *args], capture_output=True, text=True).stdout.strip()
seen = dict(payload, env=dict(os.environ), here=os.getcwd(), head=git("rev-parse", "HEAD"), remotes=git("remote"))
seen.update(branch=git("branch", "--show-current"), temp=tempfile.gettempdir(), dirty=git("status", "--porcelain"))
seen["transcript"] = open(payload["transcript_path"]).read()
print(json.dumps(seen), file=open(sys.argv[1], "a"))
"""


@pytest.fixture
def spy(tmp_path):
    """Replays a hook that records all that it can see."""
    script, log = tmp_path / "spy.py", tmp_path / "spy.log"
    script.write_text(SPY)

    def run(*args):
        log.write_text("")
        (hook,) = replay(*args, "--hook", f"{PYTHON} {shlex.join(map(str, (script, log)))}")["hooks"]
        assert hook["errors"] == 0, hook["crashes"]
        return [json.loads(line) for line in log.read_text().splitlines()]

    return run


@pytest.fixture
def session(repo):
    repo.commit("Start", {"HANDOFF.md": lines(10)}, at=T0 - HOUR)
    made = Session(repo)
    made.bash("ls")
    made.commit("Grow", LONG)
    made.commit("More", {"a.txt": "a"})
    made.bash("git commit -q -m Again", "nothing to commit", code=1)
    return made


def settings(path, **events):
    path.parent.mkdir(exist_ok=True)
    table = {
        event: [{"matcher": matcher, "hooks": [{"type": "command", **handler}]} for matcher, handler in groups]
        for event, groups in events.items()
    }
    path.write_text(json.dumps({"hooks": table}))
    return path


def test_the_clone_is_at_the_commit_of_each_moment(repo, session, spy):
    repo.git("remote", "add", "origin", "https://example.invalid/x")
    start, grow, more = repo.git("rev-list", "--reverse", "HEAD").split()
    seen = spy(session, "--event", "PreToolUse", "--event", "PostToolUse,PostToolUseFailure")
    assert [run["head"] for run in seen] == [start, start, start, grow, grow, more, more, more]
    assert [run["hook_event_name"] for run in seen[-3:]] == ["PostToolUse", "PreToolUse", "PostToolUseFailure"]
    assert {(run["remotes"], run["branch"], run["dirty"]) for run in seen} == {("", "main", "")}
    for run in seen:
        assert run["transcript"].count(run["tool_use_id"]) == 1  # its call, and neither its result nor anything later
        assert run["tool_use_id"] in run["transcript"].splitlines()[-1]


def test_nothing_leads_back_to_the_real_places(repo, home, spy):
    repo.commit("Start", {"src/a.py": ""}, at=T0 - HOUR)
    made = Session(repo)
    made.cwd = str(repo.path / "src")
    made.bash(f"cat {repo.path}/src/a.py")
    (first,), (second,) = spy(made), spy(made)
    project = first["env"]["CLAUDE_PROJECT_DIR"]
    assert first["cwd"] == first["here"] == os.path.join(project, "src")
    assert first["tool_input"] == {"command": f"cat {project}/src/a.py"}
    assert str(repo.path) not in json.dumps(first) and first["env"]["HOME"] != str(home)
    assert len({"s1", first["session_id"], second["session_id"]}) == 3
    assert not any(map(os.path.exists, (project, first["temp"], first["env"]["HOME"])))


def test_a_hook_that_wrecks_its_surroundings_harms_nothing(repo, home, session):
    session.bash("touch ran")
    session.save()
    state = lambda: {p: p.read_bytes() for top in (repo.path, home) for p in top.rglob("*") if p.is_file()}  # noqa: E731
    before = state()
    wreck = 'touch ~/a "$CLAUDE_CONFIG_DIR/b"; git rm -qf HANDOFF.md; git commit -qm x; git gc -q --prune=now; true'
    assert replay("--hook", wreck)["hooks"][0]["runs"] == 4
    assert state() == before


@pytest.mark.parametrize(
    "command",
    [
        "sh .claude/hooks/size.sh",
        'sh "$CLAUDE_PROJECT_DIR"/.claude/hooks/size.sh',
        "sh {root}/.claude/hooks/size.sh",
        "sh -c 'sh .claude/hooks/size.sh'",
    ],
)
def test_the_script_is_todays_and_the_note_is_as_it_was(repo, command):
    repo.commit("Start", {".claude/hooks/size.sh": "echo old", "HANDOFF.md": lines(3)}, at=T0 - HOUR)
    made = Session(repo)
    made.bash("ls")
    made.commit("Grow", {"HANDOFF.md": lines(5), ".claude/hooks/size.sh": "echo newer"})
    repo.write("HANDOFF.md", lines(9))
    repo.write(
        ".claude/hooks/lib.sh", 'size() { grep -c . "$here/../../HANDOFF.md"; git status -s; touch "$here/log"; }'
    )
    repo.write(".claude/hooks/size.sh", 'here=$(dirname "$0"); . "$here/lib.sh"; size')
    (hook,) = replay(made, "--hook", command.format(root=repo.path))["hooks"]
    assert [firing["text"].split()[0] for firing in hook["firings"]] == ["3", "5"]
    assert "size.sh" not in str(hook["firings"]) and not (repo.path / ".claude/hooks/log").exists()


@pytest.mark.parametrize("was", ["a link to a folder elsewhere", "a broken link", "a file"])
def test_todays_script_runs_whatever_its_folder_once_was(repo, tmp_path, was):
    elsewhere, folder = tmp_path / "elsewhere", repo.path / "scripts"
    elsewhere.mkdir()
    (elsewhere / "say.sh").write_text("echo elsewhere")
    if was == "a file":
        folder.write_text("")
    else:
        folder.symlink_to(tmp_path / "gone" if was == "a broken link" else elsewhere)
    repo.git("add", "scripts")
    repo.commit("Start", {"a.txt": ""}, at=T0 - HOUR)
    made = Session(repo)
    made.bash("ls")
    made.commit("More", {"a.txt": "a"})
    folder.unlink()
    repo.write("scripts/say.sh", "echo today; git status -s")
    (hook,) = replay(made, "--hook", "sh scripts/say.sh")["hooks"]
    assert (elsewhere / "say.sh").read_text() == "echo elsewhere"
    assert [firing["text"] for firing in hook["firings"]] == ["today", "today"]


def test_paths_and_variables_in_the_command(repo, session):
    repo.write("test", "#!/bin/sh\nexit 9\n")
    repo.write("HANDOFF.md", "today")
    command = f'n=HANDOFF; test -f "$CLAUDE_PROJECT_DIR/$n.md" && cat {repo.path}/*.md | wc -l; touch {repo.path}/new'
    assert [run["text"] for run in replay(session, "--hook", command)["hooks"][0]["firings"]] == ["10", "450", "450"]
    assert not (repo.path / "new").exists()


def test_a_script_in_the_home_folder_is_found(home, session):
    (home / ".claude" / "logs").mkdir()
    (home / ".claude" / "hi.sh").write_text('echo hi; touch "$(dirname "$0")/logs/a"')
    assert replay(session, "--hook", "sh ~/.claude/hi.sh")["hooks"][0]["fired"] == 3
    assert not (home / ".claude" / "logs" / "a").exists()


def test_old_against_new(session):
    report = replay(session, "--hook", OLD, "--hook", NEW, "--expect", "note-size")
    assert [(h["runs"], h["fired"], h["score"]["due"], h["score"]["missed"]) for h in report["hooks"]] == [
        (3, 0, 1, 1),
        (3, 1, 1, 0),
    ]
    assert report["comparison"]["only_second"] == [report["commit_calls"][0]["id"]]
    assert report["hooks"][1]["seen_by"]["model"] == 1


def test_rivals_share_no_markers(session):
    assert [hook["fired"] for hook in replay(session, "--hook", NEW, "--hook", NEW)["hooks"]] == [1, 1]


def test_a_session_for_each_call(session):
    (hook,) = replay(session, "--hook", NEW, "--session-per-call", "--expect", "note-size")["hooks"]
    assert (hook["fired"], hook["score"]["due"], hook["score"]["coverage"]) == (2, 2, 100)


def test_a_warning_while_no_note_is_over_is_false(session):
    (hook,) = replay(session, "--hook", "echo too long", "--expect", "note-size")["hooks"]
    assert (hook["score"]["fired"], [hit["on"] for hit in hook["score"]["false_hits"]]) == (1, ["ls"])
    assert hook["seen_by"]["nobody"] == 3
    assert "nobody would have seen it" in " ".join(hygiene("replay", "--hook", "echo hi").stdout.split())


@pytest.mark.parametrize(("said", "fired"), [("HANDOFF.md has grown", 1), ("All formatted", 0)])
def test_away_from_a_commit_only_a_message_about_the_note_counts(session, said, fired):
    session.bash("make format")
    (hook,) = replay(session, "--hook", f"grep -q make.format && echo {said}; true", "--expect", "note-size")["hooks"]
    assert (hook["score"]["fired"], hook["score"]["false"]) == (fired, 1 - fired)


def test_another_check(session):
    session.bash("frobnicate", "bash: frobnicate: command not found", code=127)
    args = session, "--hook", "grep -q 'Exit code' && echo no >&2 && exit 2", "--expect", "tool-error"
    score = replay(*args, "--event", "PostToolUseFailure")["hooks"][0]["score"]
    assert (score["due"], score["fired"], score["false"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("hook", "more", "code", "said"),
    [(NEW, (), 0, "PASS"), (OLD, (), 1, "FAIL"), (NEW, ("--max-lines", 999), 1, "FAIL: no note-size warning was due")],
)
def test_the_gate(session, hook, more, code, said):
    done = hygiene("replay", session.save(), "--hook", hook, "--expect", "note-size", "--fail-under", 90, *more)
    assert done.returncode == code and f"\n{said}" in done.stdout


def test_crashes_and_time_outs_are_counted(session):
    hooks = replay(session, "--hook", "exit 1", "--hook", "sleep 600", "--timeout", 0.3)["hooks"]
    assert [(hook["errors"], hook["fired"]) for hook in hooks] == [(3, 0), (3, 0)]
    assert "timed out" in hooks[1]["crashes"][0]["text"]


def test_a_settings_file_is_listed_and_needs_consent(session, tmp_path):
    file = settings(tmp_path / "s.json", Stop=[("", {"command": f"touch {tmp_path}/ran"})])
    done = hygiene("replay", session.save(), "--settings", file, input="y\n")
    assert done.returncode == 2 and all(word in done.stderr for word in ("touch ", "sandbox", "--yes"))


def test_a_settings_file_with_matchers_and_filters(session, tmp_path):
    file = settings(
        tmp_path / "s.json",
        PreToolUse=[
            ("Bash", {"command": "echo kept > ~/state", "if": "Bash(git commit *)"}),
            ("bash", {"command": "true"}),
        ],
        PostToolUse=[
            ("Ba.*", {"command": "cat ~/state 2>/dev/null; true"}),
            ("", {"command": "echo", "args": ["$HOME; x"]}),
            ("", {"type": "http", "url": "http://example.invalid"}),
        ],
    )
    hooks = replay(session, "--settings", file, "--yes")["hooks"]
    assert [(hook["runs"], hook["fired"]) for hook in hooks] == [(3, 0), (0, 0), (3, 2), (3, 3), (0, 0)]
    assert "case-sensitive" in hooks[1]["never_matched"] and "http" in hooks[4]["skipped"]
    assert hooks[3]["firings"][0]["text"] == "$HOME; x"


def test_a_fork_runs_each_call_once(repo, session, tmp_path):
    fork = Session(repo, "s2", at=session.time + HOUR)
    fork.records = [record | {"sessionId": "s2"} for record in session.records]
    fork.bash("pwd")
    firings = replay(session, fork, "--hook", "echo hi")["hooks"][0]["firings"]
    assert [firing["session"] for firing in firings] == ["s1", "s1", "s1", "s2"]


def test_without_a_repository_and_from_stdin(session, tmp_path):
    text = session.text().replace(json.dumps(session.cwd), '"/gone/app"')
    report = hygiene_json("replay", "-", "--hook", "ls", cwd=tmp_path, input=text)
    assert (report["hooks"][0]["runs"], report["hooks"][0]["fired"]) == (3, 0)


@pytest.mark.parametrize("events", ["PostToolUse", "PreToolUse,PostToolUse,PostToolUseFailure"])
def test_our_own_hook_agrees_with_the_built_in_replay(repo, session, events):
    session.commit("Masked", {"b.txt": "b"}, command='git commit -qm "{subject}" 2>&1 | tail -1')
    session.bash("git commit -qm Lost 2>/dev/null; true")
    session.commit("Then fails", {"c.txt": "c"}, command='git commit -qm "{subject}"; false', code=1)
    report = replay(
        session, "--hook", BIN / "hygiene-hook", "--event", events, "--session-per-call", "--expect", "note-size"
    )
    score = report["hooks"][0]["score"]
    assert (score["due"], score["fired"], score["false"]) == (4, 4 if "Failure" in events else 3, 0)
    assert not Path(os.environ["CLAUDE_CONFIG_DIR"], "hygiene").exists()


def test_the_demo(tmp_path):
    (earlier,) = hygiene_json("demo", "--keep", tmp_path / "d")["earlier"]["delivery"]["warnings"]
    assert [warning["outcome"] for warning in earlier["deliveries"]] == ["heeded", "ignored", "ignored", "heeded"]
    span = tmp_path / "d/transcripts", "--repo", tmp_path / "d/agent", "--since", "2026-09-21", "--until", "2026-10-08"
    quick = [hook.replace(PYTHON, f"{PYTHON} -S") for hook in (OLD, NEW)]
    report = replay(*span, "--hook", quick[0], "--hook", quick[1], "--session-per-call", "--save-cases", tmp_path / "c")
    assert [hook["fired"] for hook in report["hooks"]] == [2, 94]
    assert [hygiene("test", tmp_path / "c", "--hook", hook).returncode for hook in quick] == [1, 0]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (("--hook", "true", "--event", "PostTooluse"), "PostToolUse"),
        (("--hook", "true", "--matcher", "("), "regular expression"),
        (("--hook", "true", "--expect", "size"), "no such check"),
        (("--hook", " "), "needs a command"),
        (("--fail-under", "50"), "needs a hook"),
        (("--settings", "HANDOFF.md"), "not valid JSON"),
        (("--hook", "true", "--since", "2040-01-01"), "nothing to replay"),
    ],
)
def test_bad_usage(session, args, said):
    done = hygiene("replay", session.save(), *args)
    assert done.returncode == 2 and said in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "cd tools && {python} size.py",
        'cd "$CLAUDE_PROJECT_DIR/tools"; {python} ./size.py',
        "PYTHONPATH=tools {python} -m size",
        '{python} "$(git rev-parse --show-toplevel)/tools/size.py"',
        "{python} $(git rev-parse --show-toplevel)/tools/size.py",
        '{python} "$PWD"/tools/size.py',
        "sh .claude/hooks/wrapper.sh",
    ],
)
def test_todays_script_and_its_settings_however_it_is_reached(repo, session, command):
    repo.write("tools/limits.json", "400")
    repo.write(
        "tools/size.py",
        "import pathlib\nhere = pathlib.Path(__file__).resolve().parent\n"
        "if (here.parent / 'HANDOFF.md').read_text().count('\\n') > int((here / 'limits.json').read_text()): print(1)",
    )
    repo.write(".claude/hooks/wrapper.sh", f'{PYTHON} -S "$(dirname "$0")/../../tools/size.py"')
    (hook,) = replay(session, "--hook", command.format(python=PYTHON))["hooks"]
    assert (hook["fired"], hook["blocks"], hook["crashes"]) == (2, 0, [])


def test_the_projects_own_files_stay_as_they_were(repo):
    repo.commit("Start", {"package.json": "then", "src/app.py": "then"}, at=T0 - HOUR)
    made = Session(repo)
    made.bash("ls")
    for name in ("package.json", "src/app.py", "limit.txt"):
        repo.write(name, "today")
    repo.write("hook.sh", "cat package.json src/app.py limit.txt")
    assert replay(made, "--hook", "sh hook.sh")["hooks"][0]["firings"][0]["text"] == "thenthentoday"


def test_state_beside_the_script_lasts_for_the_session(repo, session):
    repo.write(".claude/hooks/seen", "an earlier session\n")
    once = 'grep -q $CLAUDE_CODE_SESSION_ID "$seen" || { echo $CLAUDE_CODE_SESSION_ID >> "$seen"; wc -l < "$seen"; }'
    repo.write(".claude/hooks/once.sh", f'seen="$(dirname "$0")/seen"; {once}')
    later = Session(repo, "s2", at=session.time + HOUR)
    later.bash("pwd")
    (hook,) = replay(session, later, "--hook", "sh .claude/hooks/once.sh")["hooks"]
    assert [firing["text"] for firing in hook["firings"]] == ["2", "2"]


def test_files_in_the_real_home_are_not_written(home, session):
    for name in ("hook.log", "state.json"):
        (home / name).write_text("real")
    command = 'cat ~/state.json; echo x | tee -a ~/hook.log "$HOME/state.json" >/dev/null'
    assert replay(session, "--hook", command)["hooks"][0]["firings"][0]["text"] == "real"
    assert [(home / name).read_text() for name in ("hook.log", "state.json")] == ["real", "real"]


def said(*args):
    done = hygiene("replay", *args)
    return " ".join((done.stdout + done.stderr).split())


def test_a_pass_owns_up_to_false_and_unseen_firings(session):
    verdict = said(session.save(), "--hook", "echo hi", "--fail-under", 90).partition("PASS")[2]
    assert "1 that nobody would have seen" in verdict and "1 false" in verdict


def test_a_misspelt_event_and_a_hook_that_always_crashes(session, tmp_path):
    true, false = [("", {"command": "true"})], [("", {"command": "false"})]
    file = settings(tmp_path / "s.json", PostTooluse=true, SubagentIdle=true, Notification=true, PostToolUse=false)
    text = said(session.save(), "--settings", file, "--yes")
    assert text.count("probably misspelt") == text.count("PostToolUse is probably misspelt") > 0
    assert (
        "1 true dead - - - -" in text
        and "2 true could not be tested - - - -" in text
        and "It crashed in 3 of 3" in text
    )


def test_other_clients_alone_are_named_as_the_cause(tmp_path):
    meta = {"timestamp": "2026-05-28T20:00:00Z", "type": "session_meta", "payload": {"id": "c1", "cwd": "/gone"}}
    call = {"type": "function_call", "name": "exec_command", "call_id": "1", "arguments": '{"cmd": "ls"}'}
    records = meta, meta | {"type": "response_item", "payload": call}
    (tmp_path / "c.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    assert "1 session of other clients" in said(tmp_path / "c.jsonl", "--hook", "true")


@pytest.mark.parametrize("seconds", ["nan", "inf"])
def test_a_time_out_must_be_a_number(session, seconds):
    assert "--timeout takes" in said(session.save(), "--hook", "true", "--timeout", seconds)
