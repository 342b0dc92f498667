import pytest

from hygiene.commits.calls import commit_call
from hygiene.model import Call


def parsed(command, dialect="bash", cwd="/p"):
    return commit_call(Call("c", "s", "", 0, cwd, "Bash", "shell", command, dialect))


@pytest.mark.parametrize(
    "command",
    [
        "git commit --dry-run -m x",
        "git commit --short",
        "git commit --help",
        "git log --grep commit",
        "git help commit",
        "git commit-tree abc",
        "echo git commit -m x",
        "echo 'done; git commit -m x'",
        "cat <<'EOF'\ngit commit -m x\nEOF",
        "ls # git commit -m x",
        "grep -rn 'git commit' docs",
        "git tag -m 'git commit' v1",
    ],
)
def test_is_no_commit_call(command):
    assert parsed(command) is None


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git commit -m x", [("/p", "x", False)]),
        ("git commit -qm 'Fix it'", [("/p", "Fix it", True)]),
        ("git commit -m -q", [("/p", "-q", False)]),
        ("git commit -m 'Add --dry-run and -q'", [("/p", "Add --dry-run and -q", False)]),
        ("git commit --quiet --message=x -m body", [("/p", "x", True)]),
        ("git commit -m \"$(cat <<'EOF'\nFirst\nline\n\nBody\nEOF\n)\"", [("/p", "First line", False)]),
        ("git commit -q -F - <<'EOF'; git push\nSubject\nEOF", [("/p", "Subject", True)]),
        ("echo Subject > m.txt && git commit -F m.txt", [("/p", "Subject", False)]),
        ('git commit -m "$MESSAGE"', [("/p", None, False)]),
        ("git commit --amend --no-edit", [("/p", None, False)]),
        ("cd sub && git -c user.name=x -C ../other commit -m x", [("/p/other", "x", False)]),
        ('cd "$SOMEWHERE" && git commit -m x', [(None, "x", False)]),
        ("timeout 60 env A=1 /usr/bin/git commit -m x", [("/p", "x", False)]),
        ("bash -c 'git commit -qm x'", [("/p", "x", True)]),
        ("ssh host 'git commit -m x'", [("", "x", False)]),
        ("git commit -m a && git commit -qm b", [("/p", "a", False), ("/p", "b", True)]),
        ("git log | grep x | head\ngit commit -q -m x 2>&1", [("/p", "x", True)]),
        ("true && " * 1000 + "git commit -m x", [("/p", "x", False)]),
    ],
    ids=lambda value: value[:50] if isinstance(value, str) else "",
)
def test_finds_each_commit_with_its_folder_subject_and_quiet_flag(command, expected):
    assert [invocation[:3] for invocation in parsed(command).invocations] == expected


def test_reads_powershell_here_strings_and_windows_folders():
    found = parsed("Set-Location C:\\work\\app; git commit -q -m @'\nIt's done\n\nBody\n'@", "powershell", "C:/")
    assert [invocation[:3] for invocation in found.invocations] == [("C:/work/app", "It's done", True)]
