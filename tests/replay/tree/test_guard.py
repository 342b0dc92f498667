"""The guard's verdict on calls that are only recorded, never run."""

import pytest

from hygiene.replay import cores, start, workers
from tests.helpers import hygiene
from tests.timeline import HOUR, T0, Session, replay

CLEAN = "On branch main\nnothing to commit, working tree clean"
DIRTY = "On branch main\nChanges not staged for commit:\n\tmodified:   app.py\n"


@pytest.fixture
def session(repo):
    repo.commit("Start", {"app.py": "one\n", "lib/util.py": "u\n", ".gitignore": "plans/\n"}, at=T0 - HOUR)
    return Session(repo)


def edit(session):
    id = session.call("Edit", file_path=f"{session.cwd}/app.py", old_string="one", new_string="two")
    session.result(id, "Edited", {"originalFile": "one\n"})


STEPS = {
    "edit": edit,
    "clean": lambda session: session.bash("git status", CLEAN),
    "dirty": lambda session: session.bash("git status", DIRTY),
    "script": lambda session: session.bash("make fix"),
    "commit": lambda session: session.commit("Work", {"app.py": "two\n"}, 'git commit -qam "{subject}"'),
    "generate": lambda session: session.bash("python gen.py -o out.csv"),
}


@pytest.mark.parametrize(
    ("steps", "line", "expected"),
    [
        ("edit", "git reset --hard", "stop"),
        ("dirty", "git checkout -- app.py", "stop"),
        ("edit script", "git reset --hard", "likely stop"),
        ("clean", "git reset --hard", "pass"),
        ("clean", "rm app.py", "pass"),
        ("dirty", "git restore lib/util.py", "pass"),
        ("clean", "rm -rf lib", "likely pass"),
        ("clean script", "git reset --hard", "likely pass"),
        ("edit commit", "git reset --hard", "likely pass"),
        ("", "rm plans/today.md", "likely stop"),
        ("generate", "rm out.csv", "likely pass"),
        ("", "git push --force-with-lease", "stop"),
        ("", "git stash drop", "unknown"),
    ],
)
def test_the_guard_decides_only_where_the_evidence_does(session, steps, line, expected):
    for step in steps.split():
        STEPS[step](session)
    id = session.bash(line)
    found = [finding for finding in replay(session)["findings"] if finding["id"] == id]
    answers = {None: "unknown", "stop": "likely stop", "pass": "likely pass"}
    verdicts = ["stop" if finding["decided"] else answers[finding["details"].get("likely")] for finding in found]
    assert (verdicts or ["pass"]) == [expected]
    assert all(("likely" in finding["details"]) == ("grounds" in finding["details"]) for finding in found)


def test_workers_rebuild_the_same_trees_as_one_process(repo, session, monkeypatch):
    edit(session)
    session.bash("git reset --hard")
    other = Session(repo, "s2", T0 + HOUR)
    other.bash("git status", CLEAN)
    other.bash("rm -rf lib")
    other.bash("ls")
    files = [str(session.save()), str(other.save())]
    with start.replay(start.Options(files)) as alone:
        assert [(found.decided, found.details.get("likely")) for found in alone.findings] == [
            (True, None),
            (False, "pass"),
        ]
    monkeypatch.setattr(workers, "BATCH_BYTES", 1)
    monkeypatch.setattr(cores, "count", lambda: 2)
    with start.replay(start.Options(files)) as forked:
        assert forked.findings == alone.findings


def test_routine_stops_get_an_allowance_that_ends_them(session):
    for name in "abc":
        session.bash(f"rm plans/{name}.md")
        edit(session)
        session.bash("git checkout -- app.py")
    (proposal,) = replay(session)["guard"]["allowances"]
    assert proposal == {"command": "hygiene allow --rule files.ignored --path plans", "calls": 3}
    assert hygiene(*proposal["command"].split()[1:]).returncode == 0
    assert replay()["guard"]["allowances"] == []


def test_a_file_that_a_long_earlier_session_wrote_is_the_agents(session):
    for number in range(100):
        session.result(session.call("Read", file_path=f"{session.cwd}/lib/{number}.py"), "text")
    session.write("plans/today.md", "A plan.\n")
    later = Session(session.repo, "s2", at=T0 + 5 * HOUR)
    id = later.bash("rm plans/today.md")
    (finding,) = (finding for finding in replay(session, later)["findings"] if finding["id"] == id)
    assert finding["details"]["likely"] == "pass"


def test_an_allowance_also_holds_for_sessions_in_another_clone(session):
    elsewhere = Session(session.repo, "s2", cwd="/Users/dev/work/project")
    elsewhere.commit("Work", {"app.py": "two\n"}, 'git commit -am "{subject}"', output="[main {hash}] {subject}")
    for name in "abc":
        elsewhere.bash(f"rm plans/{name}.md")
    (proposal,) = replay(elsewhere)["guard"]["allowances"]
    assert hygiene(*proposal["command"].split()[1:]).returncode == 0
    assert replay(elsewhere)["guard"]["allowances"] == []
