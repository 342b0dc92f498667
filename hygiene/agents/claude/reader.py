"""Claude Code's transcript lines as events."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

from msgspec import ValidationError

from hygiene import paths
from hygiene.agents.claude import delivered, denials, prompts, sizes, subagents, table, tools
from hygiene.agents.claude.shapes import ANY, INPUT, KIND, LINE, RESPONSE, Attachment, Block, Line, Message, Progress
from hygiene.agents.claude.turns import Turns
from hygiene.agents.fields import as_text, field
from hygiene.agents.interface import Shown
from hygiene.agents.lines import part, seconds
from hygiene.model import Call, Event, Prompt, Result, SessionStart, TurnEnd

_CONVERSATION = ("user", "assistant")
_BOOKKEEPING = ("summary", "file-history-snapshot")  # the only known lines that name no session
_AFTER_A_TURN = ("stop_hook_summary", "turn_duration")
_MAX_ORPHANS = 200


_folder = lru_cache(maxsize=256)(paths.canonical)


class Reader:
    client = table.NAME

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        kind = record.get("type")
        if kind in _CONVERSATION:
            return isinstance(field(record, "message", "content"), str | list)
        return kind in _BOOKKEEPING or (isinstance(kind, str) and "sessionId" in record)

    def __init__(self, name: str, is_note: Callable[[str], bool]) -> None:
        self.began = 0.0
        self._versions: set[str] = set()
        self.unanswered: dict[str, Call] = {}
        self._is_note = is_note
        self._session, self._cwd, self._time = name, "", 0.0
        self._started: set[str] = set()
        self._seen: set[str] = set()
        self._note_inputs: dict[str, Any] = {}
        self._orphans: dict[str, tuple[Line, Block]] = {}
        self._reads: dict[str, Result] = {}  # held back: a notice of truncation may follow
        self._interrupted = False
        self._woken = False  # a timer has fired, and the next message is its prompt
        self._has_worked: bool | None = None  # taken to be so when reading starts part of the way in
        self._turns = Turns()

    def read(self, raw: bytes, offset: int, out: list[Event]) -> bool:
        if self._has_worked is None:
            self._has_worked = offset > 0
        try:
            line = LINE.decode(raw)
        except ValidationError:
            if KIND.decode(raw).type in _CONVERSATION:
                raise
            return True
        if not self.began:
            self.began = seconds(line.timestamp, 0.0)
        if line.data and line.type == "progress" and line.data.type == subagents.NESTED:
            line = _nested(line, line.data)
        kind = line.type
        if kind == "assistant" and line.message:
            self._assistant(line, line.message, offset, out)
        elif kind == "user" and line.message:
            return self._user(line, line.message, offset, out)
        elif kind == "attachment" and line.attachment:
            self._attachment(line, line.attachment, offset, out)
            return _may_speak(line.attachment)
        elif kind == "system":
            self._system(line, out)
            return bool(line.subtype != "stop_hook_summary")
        return False

    def finish(self, out: list[Event]) -> None:
        self._release_reads(out)
        self._turns.finish(out)

    def _release_reads(self, out: list[Event]) -> None:
        out.extend(self._reads.values())
        self._reads.clear()

    def shown(self, raw: bytes) -> tuple[Shown, ...]:
        return delivered.shown(raw)

    def records_hooks(self) -> bool:
        return any(map(delivered.records, self._versions))

    def _enter(self, line: Line, out: list[Event]) -> str:
        """Take the line's session, time and folder as the current ones. Returns its agent."""
        session = self._session = line.session_id or self._session
        self._time = seconds(line.timestamp, self._time or self.began)
        if isinstance(line.version, str):
            self._versions.add(line.version)
        if line.cwd:
            self._cwd = _folder(line.cwd)
        if line.is_sidechain:
            return subagents.of_line(line.is_sidechain, line.agent_id)
        if session not in self._started:
            self._started.add(session)
            out.append(SessionStart(f"start:{session}", session, "", self._time, self._cwd, line.git_branch or ""))
        return ""

    def _assistant(self, line: Line, message: Message, offset: int, out: list[Event]) -> None:
        self._has_worked, self._woken = True, False
        if self._reads:
            self._release_reads(out)
        may_be_answer = message.model != prompts.SYNTHETIC
        if may_be_answer and not line.is_sidechain:
            self._interrupted = False
        has_text = isinstance(message.content, str)
        for block in message.content if isinstance(message.content, list) else ():
            if not isinstance(block, Block):
                continue
            if block.type == "text":
                has_text = True
            elif block.type == "tool_use" and block.id and block.id not in self._seen:
                self._call(line, message, block.id, block, offset, out)
                may_be_answer = False
        is_last = message.stop_reason == "end_turn"
        if may_be_answer and (is_last or (has_text and message.stop_reason != "tool_use")):
            self._answer(line, message.id, is_last, out)

    def _system(self, line: Line, out: list[Event]) -> None:
        if line.subtype in _AFTER_A_TURN:
            self._turns.settle(subagents.of_line(line.is_sidechain, line.agent_id), out)
        elif line.subtype == prompts.TIMER_FIRED:
            self._woken = True

    def _answer(self, line: Line, message_id: object, is_last: bool, out: list[Event]) -> None:
        agent = self._enter(line, out)
        id = f"end:{line.uuid or f'{self._session}:{self._time}'}"
        if id not in self._seen:
            self._seen.add(id)
            end = TurnEnd(id, self._session, agent, self._time, self._cwd, line.git_branch or "")
            self._turns.answered(end, message_id, is_last, out)

    def _call(self, line: Line, message: Message, id: str, block: Block, offset: int, out: list[Event]) -> None:
        agent, tool, used = self._enter(line, out), block.name or "", message.usage
        tokens = 0
        if used:
            tokens = (used.input_tokens or 0) + (used.cache_read_input_tokens or 0)
            tokens += used.cache_creation_input_tokens or 0
        given = part(block.input, INPUT)
        kind, command, dialect, path = tools.describe(tool, given, self._cwd)
        session, time, cwd = self._session, self._time, self._cwd
        branch, model = line.git_branch or "", message.model or ""
        # By position: with keywords, this one line slows the whole reader measurably.
        call = Call(id, session, agent, time, cwd, tool, kind, command, dialect, path, branch, model, tokens, offset)
        if given and given.get("dangerouslyDisableSandbox") is True:
            call = call._replace(unsandboxed=True)
        self._turns.called(agent, message.id)
        self._seen.add(id)
        if call.path and self._is_note(call.path):
            self._note_inputs[id] = part(block.input, ANY)
            call = call._replace(edits=tools.edits(call, self._note_inputs[id]))
        self.unanswered[id] = call
        out.append(call)
        if id in self._orphans:
            self._result(*self._orphans.pop(id), offset, out)

    def _user(self, line: Line, message: Message, offset: int, out: list[Event]) -> bool:
        texts = [message.content] if isinstance(message.content, str) else []
        answers = failed = False
        for block in message.content if isinstance(message.content, list) else ():
            if isinstance(block, Block) and block.type == "tool_result":
                answers, failed = True, failed or bool(block.is_error)
                self._result(line, block, offset, out)
            elif isinstance(block, Block) and block.type == "text":
                texts.append(as_text(part(block.text, ANY)))
        if texts:
            agent = self._enter(line, out)
            self._turns.told(
                agent, texts[0], is_aside=bool(line.is_meta or line.is_compact_summary or answers), out=out
            )
            if not agent:
                self._texts(line, texts, answers, offset, out)
        return failed or bool(texts and any("hook" in text[:100] for text in texts))

    def _texts(self, line: Line, texts: list[str], answers: bool, offset: int, out: list[Event]) -> None:
        self._interrupted |= any(text.startswith(prompts.INTERRUPT) for text in texts)
        written_by_machine = line.is_meta or line.is_compact_summary or line.plan_content or answers or self._woken
        self._woken = False
        if line.is_compact_summary:
            self._has_worked = True
        if not written_by_machine and line.prompt_source not in prompts.MACHINE_SOURCES and _is_human(line.origin):
            self._prompt(line, "\n".join(filter(None, map(prompts.typed, texts))), as_text(line.prompt_id), offset, out)

    def _prompt(self, line: Line, text: str, key: str, offset: int, out: list[Event]) -> None:
        id = line.uuid or f"{self._session}:{self._time}"
        if text and id not in self._seen:
            self._seen.add(id)
            after: Literal["", "interrupt"] = "interrupt" if self._interrupted else ""
            first = not self._has_worked
            out.append(Prompt(id, self._session, "", self._time, self._cwd, text, key, after, offset, first))
            self._interrupted = False

    def _attachment(self, line: Line, attachment: Attachment, offset: int, out: list[Event]) -> None:
        if attachment.type == "read_truncation_notice":
            if read := self._reads.pop(as_text(attachment.toolUseID), None):
                out.append(read._replace(cut=True, size=sizes.in_notice(as_text(attachment.banner))))
        elif attachment.type == "queued_command" and attachment.command_mode == "prompt":
            by_person = _is_human(attachment.origin) and not attachment.is_meta
            if by_person and not self._enter(line, out):
                self._prompt(line, prompts.typed(as_text(attachment.prompt)), "", offset, out)

    def _result(self, line: Line, block: Block, offset: int, out: list[Event]) -> None:
        id = block.tool_use_id or ""
        call = self.unanswered.pop(id, None)
        if call is None:
            if id not in self._seen and len(self._orphans) < _MAX_ORPHANS:
                self._orphans[id] = line, block
            return
        self._enter(line, out)
        if call.tool in subagents.LAUNCHERS and self._turns.waiting:
            report = part(line.tool_use_result, ANY)
            if not block.is_error and not field(report, "isAsync"):
                self._turns.settle(subagents.of_line(True, field(report, "agentId")), out)
        if block.is_error:
            result = self._failure(call, line, as_text(part(block.content, ANY)), offset)
        else:
            response = part(line.tool_use_result, RESPONSE) if call.kind in ("shell", "read", "write") else None
            needs_text = call.kind in ("shell", "write") and not (isinstance(response, dict) and response)
            text = as_text(part(block.content, ANY)) if needs_text else ""
            result = tools.succeeded(call, self._time, self._cwd, response, text, offset)
        given = self._note_inputs.pop(id, None)
        if isinstance(given, dict):
            text = as_text(part(block.content, ANY))
            record = part(line.tool_use_result, ANY)
            original = field(record, "originalFile") or field(record, "originalFileContents")
            before = original if isinstance(original, str) else None
            result = result._replace(size=sizes.shown(result, given, record, text), before=before)
            if call.kind == "read" and not result.flagged and not line.tool_use_result:
                self._reads[id] = result
                return
        out.append(result)
        if result.status in ("refused", "interrupted"):
            said = prompts.feedback(result.output)
            self._interrupted = not said
            if said:
                out.append(Prompt(id, call.session, "", result.time, result.cwd, said, after="refusal", offset=offset))

    def _failure(self, call: Call, line: Line, text: str, offset: int) -> Result:
        cause = denials.recorded_cause(
            text,
            is_shell=call.kind == "shell",
            version=as_text(line.version),
            denial_kind=line.tool_denial_kind,
            by_person=line.tool_denial_by_person,
        )
        return tools.failed(call, self._time, self._cwd, text, cause, offset)


def _may_speak(attachment: Attachment) -> bool:
    if attachment.type == "hook_success":  # plain output reaches the model on these events alone
        return attachment.hook_event in ("SessionStart", "UserPromptSubmit")
    return "hook" in as_text(attachment.type)


def _is_human(origin: Any) -> bool:
    return field(origin, "kind") in (None, "human")


def _nested(outer: Line, progress: Progress) -> Line:
    """A subagent's line from inside its parent's, which holds the session and the folder."""
    inner = progress.message if isinstance(progress.message, Line) else Line()
    inner.session_id, inner.cwd, inner.git_branch = outer.session_id, outer.cwd, outer.git_branch
    inner.version, inner.timestamp = outer.version, inner.timestamp or outer.timestamp
    inner.is_sidechain, inner.agent_id = True, as_text(progress.agent_id)
    return inner
