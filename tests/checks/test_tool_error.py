import pytest

from hygiene.agents.claude import tools
from hygiene.checks.tool_error import check
from hygiene.model import Call


def findings(tool, text):
    call = Call("id", "s", "", 1, "/p", tool, *tools.describe(tool, {"command": "x", "file_path": "a.py"}, "/p"))
    return list(check(tools.failed(call, 2, "/p", text), None))


@pytest.mark.parametrize(
    ("tool", "text", "kind", "cause"),
    [
        ("Edit", "String to replace not found in file.\nString: has not been read", "edit_fail", "not found"),
        ("MultiEdit", "Found 2 matches of the string to replace", "edit_fail", "several matches"),
        ("Edit", "<tool_use_error>File has not been read yet.", "edit_fail", "not read"),
        ("Write", "EISDIR: illegal operation", "write_fail", "other"),
        ("Bash", "Exit code 2\nusage", "bash_fail", "exit code"),
        ("Bash", "Exit code 2\n/bin/bash: eval: line 1: syntax error near `)'", "bash_fail", "syntax error"),
        ("Bash", "Exit code 127", "bash_fail", "command not found"),
        ("Bash", "Exit code 1\n(eval):1: command not found: x", "bash_fail", "command not found"),
        ("Bash", "Exit code 1\n(eval):3: parse error near `}'", "bash_fail", "syntax error"),
        ("Bash", "Exit code 1\nzsh:1: unmatched '", "bash_fail", "syntax error"),
        ("Bash", "Exit code 1\n/bin/bash: line 1: /etc/x: Permission denied", "bash_fail", "permission denied"),
        ("PowerShell", "Exit code 1\n\x1b[31;1mParserError: \r\nLine |", "bash_fail", "syntax error"),
        (
            "PowerShell",
            "Exit code 1\nThe term 'x' is not recognized as a name of a cmdlet",
            "bash_fail",
            "command not found",
        ),
        (
            "PowerShell",
            "Exit code 1\nSet-Content: Access to the path 'C:\\x' is denied.",
            "bash_fail",
            "permission denied",
        ),
    ],
)
def test_fires(tool, text, kind, cause):
    assert [(f.kind, f.details["cause"], f.decided) for f in findings(tool, text)] == [(kind, cause, True)]


@pytest.mark.parametrize(
    ("tool", "text"),
    [
        ("Bash", "Exit code 1\n3 tests failed"),
        ("Bash", "Exit code 1\nFAILED test_x - expected 'permission denied'"),
        ("Bash", "Exit code 1\nSyntaxError: invalid syntax"),
        ("Bash", "Exit code 1\ncat: x: Permission denied"),
        ("Bash", "Exit code 1\npandas.errors.ParserError: bad line"),
        ("Bash", "Exit code 1\nbash: line 1: echo: write error: Broken pipe"),
        ("Bash", "Exit code 141"),
        ("Bash", "Exit code 137\n[Request interrupted by user for tool use]"),
        ("Bash", "<tool_use_error>Sibling tool call errored</tool_use_error>"),
        ("Edit", "<tool_use_error>Cancelled: parallel tool call Bash errored</tool_use_error>"),
        ("Edit", "The user doesn't want to proceed with this tool use."),
        ("Bash", "PreToolUse:Bash hook error: [hygiene:destructive] Stopped."),
        ("Read", "File does not exist."),
    ],
)
def test_stays_silent(tool, text):
    assert findings(tool, text) == []


def test_a_failure_with_no_code_is_undecided():
    assert [finding.decided for finding in findings("Bash", "Error")] == [False]
