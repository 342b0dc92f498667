import pytest

from hygiene.commits import detectors
from hygiene.commits.calls import commit_call
from hygiene.commits.outcome import decide
from hygiene.model import Call, Commit, Result

LOCK = "fatal: Unable to create '/p/.git/index.lock': File exists."
CLEAN = "nothing to commit, working tree clean"


def result(command, output="", status="ok", **fields):
    call = Call("c", "s", "", 100.2, "/p", "Bash", "shell", command)
    return Result(call, 103.5, "/p", status, output, **fields)


def commit(subject, time=101, hash="a" * 40, authored=None):
    return Commit(hash, (), authored or time, time, subject)


def outcome(done, *commits):
    return decide(done, commit_call(done.call), commits)


@pytest.mark.parametrize(
    ("done", "state"),
    [
        (result("git commit -qm x"), "made"),
        (result("git commit -qm x && git status", CLEAN), "made"),
        (result("git commit -m x && git push", "[main abc1234] x\nerror: failed to push", "error"), "made"),
        (result("git commit -m x | tail", "[detached HEAD abc1234] x"), "made"),
        (result("git commit -m x; false", status="error", commit="abc1234"), "made"),
        (result("git commit -qm x", LOCK, "error", exit_code=128), "failed"),
        (result("git commit -qm x; true", LOCK), "failed"),
        (result("git commit -qm x | tail -1", CLEAN), "failed"),
        (result("git commit -qm x && git push", "No.", "refused"), "failed"),
        (result("git commit -qm x 2>/dev/null; true"), "unknown"),
        (result("git commit -qm x; git status", CLEAN), "unknown"),
        (result("git commit -qm x && git push", "error: failed to push", "error", exit_code=1), "unknown"),
        (result("git commit -qm x && git diff --stat", excused=True), "unknown"),
        (result("git commit -qm x && git log | grep x", excused=None), "unknown"),
        (result("git commit -qm x", status="pending"), "unknown"),
        (result("git commit -qm x", "Command timed out after 2m", "error", exit_code=143), "unknown"),
        (result("git cherry-pick a; git commit -m x; true", "[main abc1234] picked"), "unknown"),
        (result("git commit -qm x; cat log", "[main abc1234] an old one"), "unknown"),
    ],
    ids=lambda value: value.call.command if isinstance(value, Result) else value,
)
def test_without_history(done, state):
    assert outcome(done).state == state


MASKED = "git commit -qm 'Fix it' 2>/dev/null; true"


@pytest.mark.parametrize(
    ("done", "recorded", "state"),
    [
        (result(MASKED), [commit("Fix it")], "made"),
        (result(MASKED), [commit("Fix it", 9_000, authored=101)], "made"),  # rebased
        (result(MASKED), [commit("[APP-1] Fix it")], "made"),  # by a commit-msg hook
        (result(MASKED), [commit("Fix it", 90)], "unknown"),
        (result(MASKED), [commit("Fix it again")], "unknown"),
        (result(MASKED), [commit("Another agent's")], "unknown"),
        (result("git commit -qF m; git log -1", "The subject"), [commit("The subject")], "made"),
        (result("git commit -qF m; echo $?", "1"), [commit("Another agent's")], "unknown"),
        (result("git commit -q --amend --no-edit | tail"), [commit("Another agent's")], "unknown"),
        (result("git commit -q --amend --no-edit | tail"), [commit("Old", authored=5)], "made"),
        (result("git commit -qF m | tail"), [commit("One"), commit("Two", hash="b" * 40)], "unknown"),
        (result("git commit -qF m 2>/dev/null; true"), [commit("One")], "unknown"),
        (result("git commit -qm x", CLEAN, "error", exit_code=1), [commit("x")], "failed"),
        (result("git commit -qm x; true", LOCK), [commit("x")], "unknown"),
        (result("git commit -qm x; ./status.sh", CLEAN), [commit("x")], "made"),
    ],
)
def test_against_history(done, recorded, state):
    found = outcome(done, *recorded)
    assert (found.state, found.confirmed) == (state, state == "made")


def test_a_printed_hash_beats_time_and_absence_proves_nothing():
    done = result("git commit -m x", "[main bbbbbbb] x")
    assert outcome(done, commit("x"), commit("x", 5, "b" * 40)).matches[0].commit.hash == "b" * 40
    assert outcome(result("git commit -qm x"), commit("y"))[:3:2] == ("made", False)


@pytest.mark.parametrize(
    ("done", "summary", "quiet"),
    [
        (result("git commit -m x", " 2 FILES CHANGED"), True, True),
        (result("git commit -qm x"), False, True),
        (result("git commit -qm x; git log -1", "abc KR_HOLIDAYS[2026]"), True, True),
        (result("git commit -m x | tail -0"), False, False),
        (result("git commit -qm x; true", "Fatal: no"), False, False),
        (result("git commit -qm x; true", "error: [x]"), True, True),
        (result("git commit -m x; false", "[main abc1234] x", "error"), False, False),
        (result("git commit -m x | tail -0", exit_code=0), False, True),
    ],
)
def test_detectors(done, summary, quiet):
    verdicts = detectors.verdicts(done, commit_call(done.call).quiet)
    assert (verdicts["summary"].accepted, verdicts["quiet"].accepted) == (summary, quiet)
