"""Whether a commit call made a commit, from the strongest evidence. Absence from history never proves failure."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from hygiene.commits import matching
from hygiene.commits.calls import CommitCall
from hygiene.commits.matching import Match
from hygiene.model import Commit, Result

State = Literal["made", "failed", "unknown"]

_NEVER_RAN = {
    "refused": "the person refused the call",
    "denied": "a hook or a permission rule stopped the call",
    "cancelled": "the client cancelled the call",
}
_KILLED = (124, 130, 137, 143)
_STATUS_TEXT = r"^(?:nothing to commit|nothing added to commit|no changes added to commit)"
_FAILURE_TEXT = (
    r"Unable to create '.{0,400}\.lock'|^remove the file manually to continue|Another git process seems to be running"
    r"|^Aborting commit|Author identity unknown|Please tell me who you are|unable to auto-detect email|empty ident name"
    r"|failed to write commit object|gpg failed to sign|Committing is not possible|cannot do a partial commit"
    r"|^husky [->] (?:pre-commit|commit-msg).{0,40}(?:failed|exited)|You have nothing to amend"
    r"|could not read log file|^ParserError:|unexpected EOF while looking"
)
# Other git commands print these too, so they speak of the commit only if the line holds no such command.
_SHARED_TEXT = (
    (_STATUS_TEXT, ("status", "cherry-pick", "revert", "stash", "rebase")),
    (r"pathspec '.{0,400}' did not match any file\(s\) known to git", ("checkout", "restore", "switch", "stash")),
)
_HOW = {"hash": "by the hash that the call printed", "subject": "by time and subject", "time": "by time"}


class Outcome(NamedTuple):
    state: State
    evidence: str
    confirmed: bool = False  # by git's or the client's record; the rest is inferred
    matches: tuple[Match, ...] = ()


def decide(result: Result | None, call: CommitCall, candidates: Sequence[Commit] = ()) -> Outcome:
    if result is None:
        return Outcome("unknown", "the transcript has no result for the call")
    if result.status in _NEVER_RAN:
        return Outcome("failed", _NEVER_RAN[result.status], confirmed=True)
    told = _from_the_call(result, call)
    if not candidates:
        return told
    matches = matching.match(result, call, candidates, proved=told.state == "made")
    if told.state == "failed" and len(call.invocations) == 1 and matches and matches[0].by != "hash":
        # Another agent, or this one's next try, can use the same subject in the same second.
        said = _failure_text(result, call)
        if _failed_by_shape(result, call) or matching.closeness(matches[0].commit, result):
            return told
        if not re.match(_STATUS_TEXT, said):  # any script that runs `git status` prints that
            return Outcome("unknown", f'git has a commit of that time and subject, but the output says "{said}"')
    if not matches:
        return told
    found = ", ".join(_how_found(match, result) for match in matches)
    return Outcome("made", f"git has commit {found}", True, tuple(matches))


def _how_found(match: Match, result: Result) -> str:
    rewritten = " (since rewritten)" if matching.is_copy(match, result) else ""
    return f"{match.commit.hash[:7]} {_HOW[match.by]}{rewritten}"


def _from_the_call(result: Result, call: CommitCall) -> Outcome:
    if result.commit:
        return Outcome("made", f"the client recorded commit {result.commit[:7]}", confirmed=True)
    if banners := matching.banners(result, call):
        return Outcome("made", f"the output announces commit {banners[0][0]}")
    excused = call.excusable if result.excused is None else result.excused
    if result.status == "ok" and not excused and any(i.proved_by_success for i in call.invocations):
        return Outcome("made", "the call succeeded, which it could not have done without the commit")
    if _failed_by_shape(result, call):
        return Outcome("failed", "the call failed, and nothing came after the commit")
    if len(call.invocations) == 1 and (said := _failure_text(result, call)):
        return Outcome("failed", f'the output says "{said}"')
    return Outcome("unknown", _why_unknown(result, bool(excused)))


def _failed_by_shape(result: Result, call: CommitCall) -> bool:
    exited = result.status == "error" and result.exit_code not in _KILLED and "timed out" not in result.output[:100]
    return exited and all(invocation.proved_by_failure for invocation in call.invocations)


def _failure_text(result: Result, call: CommitCall) -> str:
    patterns = [_FAILURE_TEXT, *(pattern for pattern, verbs in _SHARED_TEXT if call.verbs.isdisjoint(verbs))]
    if result.flagged and not re.search(r"[;\n]|\|\|", result.call.command.partition("commit")[0]):
        patterns.append(r"^fatal: pathspec '.{0,400}' did not match any files")  # from the `git add &&` before it
    found = re.search("|".join(patterns), result.output, re.MULTILINE)
    return found[0] if found else ""


def _why_unknown(result: Result, excused: bool) -> str:
    if result.status in ("pending", "interrupted"):
        return "the call timed out, went to the background or was interrupted, and states no outcome"
    if excused and not result.flagged:
        return "the client excuses a failure of the line's last command, and the output shows no commit"
    return "the call's exit status belongs to another command on the line, and the output shows no commit"
