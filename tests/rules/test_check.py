import pytest

from tests.rules.timelines import done, edit, findings, prompt, shell, states, stop

OWED = {"commands": ["git push"], "changed": ["*.ts"], "requires": ["bun verify", "pytest"]}
EDITED = done(edit("src/a.ts"))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], ""),
        ([done(edit("README.md"))], ""),
        ([done(edit("/tmp/probe.ts"))], ""),
        ([done(edit("src/a.ts"), status="error")], ""),
        ([EDITED], "broken"),
        ([done("sed -i s/a/b/ src/a.ts")], "broken"),
        ([done("echo x >> src/a.ts")], "broken"),
        ([done("cat src/a.ts > /tmp/copy")], ""),
        ([EDITED, done("bun verify")], "kept"),
        ([EDITED, done("cd src && uv run python -m pytest -q")], "kept"),
        ([done("bun verify"), EDITED], "broken"),
        ([EDITED, done("bun verify && sed -i s/a/b/ a.ts")], "broken"),
        ([EDITED, done("bun verify"), done("bun verify", status="error")], "kept"),
        ([EDITED, done("bun verify", status="error")], "broken"),
        ([EDITED, done("bun verify", status="denied")], "broken"),
        ([EDITED, done("bun verify", status="pending")], "undecided"),
        ([EDITED, done("bun verify && false", status="error")], "undecided"),
        ([EDITED, done("bun verify || true")], "undecided"),
        ([EDITED, done("bun verify && grep x f", excused=True)], "undecided"),
        ([EDITED, done("with-secrets --env ci -- bun verify")], "undecided"),
        ([EDITED, done("nodemon --exec 'pytest -q'")], "undecided"),
        ([EDITED, done("pip install pytest")], "broken"),
        ([EDITED, done("bun run verify")], "undecided"),
        ([EDITED, done("echo bun verify"), done("pytest --help")], "broken"),
        ([EDITED, done("pytest | tail -3")], "undecided"),
        ([EDITED, done("set -o pipefail; pytest | tail -3")], "kept"),
        ([EDITED, done("pytest 2>&1 | tail -3", "== 12 passed, 1 xfailed in 0.3s ==")], "kept"),
        ([EDITED, done("pytest 2>&1 | tail -3", "== 1 failed, 11 passed in 0.3s ==")], "broken"),
        ([EDITED, done("bun verify | tail", " 9 pass\n 0 fail\nRan 9 tests")], "kept"),
        ([EDITED, done("bun verify | tail", " 7 pass\n 2 fail\nRan 9 tests")], "broken"),
        ([EDITED, done("pytest | grep passed", "3 passed")], "undecided"),
        ([EDITED, done("mypy; pytest | tail -1", "Found 2 errors in 1 file")], "undecided"),
        ([EDITED, done("pytest | tail -9", "FAILED as meant\n.\n.\n.\n.\n4 passed in 1s")], "undecided"),
        ([EDITED, done("rtk pytest", "2 failed, 1 passed in 1s")], "broken"),
    ],
)
def test_something_is_owed(steps, expected):
    assert states(OWED, *steps, "git push") == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("bun verify && git push", "kept"),
        ("bun verify || exit 1; git push", "kept"),
        ("bun verify; git push", "undecided"),
        ("bun verify | tail && git push", "undecided"),
        ("git push && bun verify", "broken"),
        ("git push --dry-run", ""),
        ("git -C /elsewhere push", ""),
        ("git --no-pager stash push", ""),
        ("ssh host git push", ""),
    ],
)
def test_what_comes_earlier_on_the_line(line, expected):
    assert states(OWED, EDITED, line) == expected


def test_a_breach_says_what_is_owed_and_why():
    (found,) = findings(OWED, EDITED, done("pytest", status="error"), "git push")
    assert found.message == "r: Mind it. Owed: a passing `bun verify`. It has only failed since src/a.ts changed."
    assert (found.kind, found.details["changed"]["id"], found.details["run"]["id"]) == ("r", "0", "1")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], "broken"),
        ([done(edit(".changeset/a.md"))], "kept"),
        ([done("echo x > .changeset/a.md")], "kept"),
        ([done("bun changeset")], "undecided"),
        ([done("ls .changeset")], "broken"),
    ],
)
def test_a_change_needs_another(steps, expected):
    rule = {"commands": ["git commit"], "changed": ["src/"], "requires_change": [".changeset/*.md"]}
    assert states(rule, EDITED, *steps, "git commit -m x") == expected


MAIN = {"commands": ["git commit", "git push"], "branches": ["main", "release/*"]}
NO_TRAILER = {"commands": ["git commit"], "forbids_text": "(?i)^co-authored-by:"}
CONVENTIONAL = {"commands": ["git commit", "gh pr create"], "requires_text": r"\A(feat|fix): "}
GENERATED = {"edits": ["gen/", "*.lock", "!gen/README.md"], "unless": ["generate"]}
NESTED = {"edits": ["src/generated/", "api/v1/**/*.ts", "docs/api.md"]}
NO_PRINT = {"edits": ["*.py"], "forbids_text": r"\bprint\("}


@pytest.mark.parametrize(
    ("rule", "step", "expected"),
    [
        ({"commands": ["git commit --no-verify|-n"]}, "git add . && git -C . commit -nm x", "broken"),
        ({"commands": ["git commit --no-verify|-n"]}, "git commit -m 'never --no-verify'", ""),
        ({"commands": ["git commit --no-verify|-n"]}, "bash -c 'rtk git commit --no-verify'", "broken"),
        ({"commands": ["git commit --no-verify|-n"]}, "PS> & git commit --no-verify", "broken"),
        ({"commands": ["git commit --no-verify|-n"]}, "cmd /c git commit --no-verify", "broken"),
        ({"commands": ["npx"]}, "npx tsc", "broken"),
        ({"commands": ["npx"]}, "bunx tsc", ""),
        ({"commands": ["npm"]}, "pnpm add npm", ""),
        ({"commands": ["npm install"]}, "grep 'npm install' docs", ""),
        ({"commands": ["pytest"], "unless": ["poetry run pytest"]}, "poetry run pytest -q", ""),
        ({"commands": ["pytest"], "unless": ["poetry run pytest"]}, "python3 -m pytest", "broken"),
        ({"commands": ["cmake --build"], "unless": ["cmake --preset"]}, "cmake --build --preset a", ""),
        ({"commands": ["npm"], "folders": ["web"]}, "cd web/app && npm i", "broken"),
        ({"commands": ["npm"], "folders": ["web"]}, "npm i", ""),
        ({"commands": ["npm"], "folders": ["."]}, "npm i", "broken"),
        ({"commands": ["npm"], "folders": ["web"]}, "cd $(pick) && npm i", "undecided"),
        ({"commands": ["npm"], "since": "1970-01-02"}, "npm i", ""),
        ({"commands": ["npm"], "since": "1970-01-01"}, "npm i", "broken"),
        (MAIN, shell("git commit -m x", "main"), "broken"),
        (MAIN, shell("git commit -m x", ""), "undecided"),
        (MAIN, "git commit -m x", ""),
        (MAIN, "git checkout release/1 && git commit -m x", "broken"),
        (MAIN, shell("git checkout -b fix && git commit -m x", "main"), ""),
        (MAIN, shell("git checkout -- a.py && git commit -m x", "main"), "broken"),
        (MAIN, "git push origin HEAD:main", "broken"),
        (MAIN, shell("git push origin topic", "main"), ""),
        (MAIN, shell("git push -u origin HEAD", "main"), "broken"),
        (NO_TRAILER, "git commit -m \"$(cat <<'EOF'\nfix: a\n\nCo-Authored-By: A\nEOF\n)\"", "broken"),
        (NO_TRAILER, "git commit -m a -m 'Co-authored-by: A'", "broken"),
        (NO_TRAILER, "git commit -m a", "kept"),
        (NO_TRAILER, 'git commit -m "$MESSAGE"', "undecided"),
        (NO_TRAILER, "git commit -F message.txt", "undecided"),
        (CONVENTIONAL, "git commit -am 'Add a'", "broken"),
        (CONVENTIONAL, "git commit -F - <<EOF\nfeat: a\nEOF", "kept"),
        (CONVENTIONAL, "git commit --amend --no-edit", ""),
        (CONVENTIONAL, 'git commit -m "$(make-subject)"', "undecided"),
        (CONVENTIONAL, "gh pr create -t 'Add a' -b 'fix: b'", "broken"),
        (GENERATED, edit("gen/a.ts"), "broken"),
        (GENERATED, edit("gen/README.md"), "broken"),  # as in git, nothing is taken back from a listed folder
        (GENERATED, edit("src/gen.ts"), ""),
        (GENERATED, "sed -i '' s/a/b/ gen/a.ts", "broken"),
        (GENERATED, "cd gen && echo x | tee a.ts", "broken"),
        (GENERATED, "cp /tmp/a.ts gen/", "broken"),
        (GENERATED, "PS> Set-Content -Path gen\\a.ts -Value x", "broken"),
        (GENERATED, "cp gen/a.ts /tmp/", ""),
        (GENERATED, "sed s/a/b/ uv.lock", ""),
        (GENERATED, "generate > gen/a.ts", ""),
        (GENERATED, "rm -r web/gen", "broken"),
        (GENERATED, "touch -r uv.lock a.ts", ""),
        (GENERATED, "cp -d a.ts gen/a.ts", "broken"),
        (GENERATED, "cp -t gen a.ts", "broken"),
        (GENERATED, "cp -r /tmp/out gen", "broken"),
        (NESTED, "rm -rf src", "broken"),
        (NESTED, "rm -rf src/*", "broken"),
        (NESTED, "cd src && rm -r .", "broken"),
        (NESTED, "git rm -r docs", "broken"),
        (NESTED, "mv api /tmp/", "broken"),
        (NESTED, "PS> Remove-Item src -Recurse", "broken"),
        (NESTED, "cmd /c rd /s /q src", "broken"),
        (NESTED, "rm -rf *", "broken"),
        ({"edits": [".github/workflows/"]}, "rm -rf *", ""),
        (NESTED, "rm src/*", ""),
        (NESTED, "rm -rf src/*.log src/gen web/src api/v1/__pycache__", ""),
        (NESTED, "mv a.ts src", ""),
        (NESTED, "cp -r src /tmp/", ""),
        ({"edits": ["*", "!*/", "!*.md"]}, "mv a.md b.md", ""),
        (NO_PRINT, edit("a.py", "print(1)"), "broken"),
        (NO_PRINT, edit("a.py", "print(2)", old="print(1)"), "kept"),
        (NO_PRINT, edit("a.md", "print(1)"), ""),
        (NO_PRINT, "cat >> a.py <<EOF\nprint(1)\nEOF", "broken"),
        (NO_PRINT, "sed -i s/a/b/ a.py", "undecided"),
        (NO_PRINT, "rm a.py", ""),
        ({"edits": ["*.py"], "forbids_text": "(a|aa)+$"}, edit("a.py", "a" * 80 + "!"), "undecided"),
    ],
)
def test_one_call(rule, step, expected):
    assert states(rule, step) == expected


def test_a_stop_rule_holds_a_turn_once_and_judges_a_change_once():
    rule = {"stop": True, "changed": ["*.ts"], "requires": ["pytest"], "action": "deny"}
    assert states(rule, stop(), EDITED, stop(agent="a1")) == ""
    assert states(rule, EDITED, stop(), EDITED, stop(held=True)) == "broken"
    assert states(rule, EDITED, stop(), EDITED, stop()) == "broken"  # from a client that does not say that it held
    assert states(rule, EDITED, stop(), prompt(), stop()) == "broken"
    assert states(rule, EDITED, stop(), prompt(), EDITED, done("pytest"), stop()) == "broken kept"


@pytest.mark.parametrize(("action", "asked"), [("watch", "record"), ("warn", "warn"), ("ask", "ask"), ("deny", "deny")])
def test_a_breach_asks_for_the_rules_action_and_a_doubt_for_none(action, asked):
    found = findings(OWED | {"action": action}, EDITED, "git push", "pytest; git push")
    assert [finding.action for finding in found] == [asked, "record"]


SCRATCH = done(edit("probe.ts"), created=True)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([SCRATCH], "broken"),
        ([SCRATCH, done(edit("probe.ts")), done("rm probe.ts")], ""),
        ([EDITED, done("pytest"), SCRATCH, done("rm probe.ts")], "kept"),
        ([EDITED, SCRATCH, done("pytest"), done("rm -f probe.ts")], "kept"),
        ([EDITED, SCRATCH, done("rm probe.ts")], "broken"),
        ([SCRATCH, EDITED, done("rm probe.ts")], "broken"),
        ([EDITED, done("pytest"), done("echo x > p.ts && bun p.ts; rm p.ts")], "kept"),
        ([EDITED, done("pytest"), done("rm src/a.ts")], "broken"),
        ([done("rm -f absent.ts")], ""),
        ([EDITED, done("git checkout -- src/a.ts")], ""),
        ([EDITED, done("git restore --staged src/a.ts")], "broken"),
        ([EDITED, done(edit("b.ts")), done("git restore b.ts")], "broken"),
    ],
)
def test_a_change_that_is_taken_back_owes_nothing(steps, expected):
    assert states(OWED, *steps, "git push") == expected


ON_MAIN = {"commands": ["git commit", "git push"], "branches": ["main"]}
THROUGH_POETRY = {"commands": ["pytest"], "unless": ["poetry run pytest"]}


@pytest.mark.parametrize(
    ("keys", "line", "expected"),
    [
        (ON_MAIN, "git worktree add .wt/f -b f && cd .wt/f && git commit -m a", "undecided"),
        (ON_MAIN, "mkdir t && cd t && git init -b x && git commit -m a", "undecided"),
        (ON_MAIN, "git worktree list && git commit -m a", "broken"),
        (ON_MAIN, "git branch -m f && git commit -m a", ""),
        (ON_MAIN, "git branch -m old f && git commit -m a", "broken"),
        (ON_MAIN, "git push --tags", ""),
        (ON_MAIN, "git push --tags origin main", "broken"),
        ({"commands": ["git commit"]}, "cd $(mktemp -d) && git init && git commit -m a", ""),
        (THROUGH_POETRY, "poetry run python -m pytest", ""),
        (THROUGH_POETRY, "poetry run bash -c 'pytest -q'", "undecided"),
        (THROUGH_POETRY, "uv run python -m pytest", "broken"),
        ({"commands": ["git commit -n"]}, "git commit -uno -m a", ""),
        ({"commands": ["git commit -n"]}, "git commit -anm a", "broken"),
        ({"commands": ["npm install"]}, "npm i left-pad", "broken"),
        ({"commands": ["git push"], "requires": ["npm test"]}, "npm t && git push", "kept"),
    ],
)
def test_other_ways_to_write_a_line(keys, line, expected):
    assert states(keys, shell(line, branch="main")) == expected


def test_a_toolchain_does_not_hide_the_subcommand():
    rule = {"commands": ["git commit"], "requires": ["cargo test"]}
    assert states(rule, done("cargo +1.96.0 test"), "git commit") == "kept"
    assert states(rule, done("cargo +nightly build"), "git commit") == "broken"
