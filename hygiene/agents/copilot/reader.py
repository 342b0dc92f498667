"""Copilot CLI's transcript lines as events. A subagent's lines are in the same file, each marked with its id."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from msgspec import Raw, Struct
from msgspec.json import Decoder

from hygiene import paths
from hygiene.agents import lines
from hygiene.agents.copilot import forms, outputs, table, tools
from hygiene.agents.copilot.delivered import Deliveries
from hygiene.agents.copilot.sizes import KnownFiles
from hygiene.agents.fields import Json, as_text, field, mapping, string
from hygiene.agents.interface import Shown
from hygiene.model import Call, Event, Prompt, SessionStart, TurnEnd

_FAMILIES = ("session", "user", "assistant", "tool", "hook")  # the first word of a line's type
_FEEDBACK = ("User feedback: ", "The user provided the following feedback: ")


class _Line(Struct, gc=False, rename="camel"):
    type: Any = None
    id: Any = None
    timestamp: Any = None
    agent_id: Any = None
    data: Raw = Raw()


_LINE, _DATA = Decoder(_Line), Decoder(Json)


class Reader:
    client = table.NAME

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        family, dot, _ = string(record.get("type")).partition(".")
        return bool(dot) and family in _FAMILIES and isinstance(record.get("data"), dict) and "parentId" in record

    def __init__(self, name: str, is_note: Callable[[str], bool]) -> None:
        self.began = 0.0
        self.unanswered: dict[str, Call] = {}
        self._is_note = is_note
        self._session, self._cwd, self._branch = name, "", ""
        self._line_id, self._agent, self._time, self._offset = "", "", 0.0, 0  # of the line that is being read
        self._seen: set[str] = set()
        self._is_fresh = False  # the session's first line has been read, and the agent has done nothing since
        self._after: Literal["", "interrupt"] = ""
        self._models: dict[str, str] = {}  # this and the next three are by agent
        self._tokens: dict[str, int] = {}
        self._has_answered: dict[str, bool] = {}  # its latest message asks for no tool
        self._held_by: dict[str, str] = {}  # the reason with which a hook held its turn
        self._arguments: dict[str, Any] = {}  # of the unanswered calls
        self._deliveries = Deliveries(self._arguments)
        self._files = KnownFiles(is_note)
        self._said: tuple[Shown, ...] = ()

    def open(self, path: str) -> None:
        """Learn the session and its folder from the first line, wherever reading starts."""
        with suppress(OSError, EOFError, zlib.error), lines.open_lines(path, glance=True) as stream:
            for record in lines.objects(stream.readline(lines.MAX_LINE_BYTES))[0]:
                if record.get("type") == "session.start":
                    self._describe(mapping(record.get("data")))

    def read(self, raw: bytes, offset: int, out: list[Event]) -> bool:
        line = _LINE.decode(raw)
        self._time = lines.seconds(line.timestamp, self._time)
        self.began = self.began or self._time
        take = _TAKERS.get(string(line.type))
        id = string(line.id) or f"{self._session}:{self._time}:{offset}"
        if take is None or id in self._seen:
            return False
        data = _DATA.decode(line.data)
        self._seen.add(id)
        self._line_id, self._offset, self._said = id, offset, ()
        self._agent = string(line.agent_id or data.get("parentToolCallId"))  # older versions have only the latter
        take(self, data, out)
        return bool(self._said)

    def finish(self, out: list[Event]) -> None:
        """Nothing is held back."""

    def shown(self, raw: bytes) -> tuple[Shown, ...]:
        return self._said

    def records_hooks(self) -> bool:
        return self._deliveries.are_recorded

    def _describe(self, data: Json) -> None:
        self._session = string(data.get("sessionId")) or self._session
        self._move(mapping(data.get("context")), [])

    def _start(self, data: Json, out: list[Event]) -> None:
        self._describe(data)
        self._is_fresh = True
        out.append(SessionStart(f"start:{self._session}", self._session, "", self._time, self._cwd, self._branch))

    def _resume(self, data: Json, out: list[Event]) -> None:
        self._move(mapping(data.get("context")), out)
        self._held_by.clear()

    def _move(self, context: Json, out: list[Event]) -> None:
        if string(context.get("cwd")):
            self._cwd, self._branch = paths.canonical(context["cwd"]), string(context.get("branch"))

    def _abort(self, data: Json, out: list[Event]) -> None:
        self._has_answered[self._agent] = False
        if not self._agent and "user" in string(data.get("reason")):
            self._after = "interrupt"

    def _prompt(self, data: Json, out: list[Event]) -> None:
        text, held_by = as_text(data.get("content")).strip(), self._held_by.get(self._agent)
        if text.startswith("[hygiene:") or (held_by and held_by in text):
            self._held_by.setdefault(self._agent, text)
            return
        self._held_by.pop(self._agent, None)
        self._files.forget()
        is_injected = data.get("source") not in (None, "", "user") or data.get("isAutopilotContinuation")
        if text and not self._agent and not is_injected:
            out.append(self._typed(self._line_id, text)._replace(after=self._after, first=self._is_fresh))
            self._after = ""

    def _typed(self, id: str, text: str) -> Prompt:
        return Prompt(id, self._session, "", self._time, self._cwd, text, offset=self._offset)

    def _usage(self, data: Json, out: list[Event]) -> None:
        tokens = field(data, "usage", "inputTokens")
        if isinstance(tokens, int):
            self._tokens[self._agent] = tokens

    def _message(self, data: Json, out: list[Event]) -> None:
        self._is_fresh = False
        self._models[self._agent] = string(data.get("model"))
        self._has_answered[self._agent] = not data.get("toolRequests")

    def _end_step(self, data: Json, out: list[Event]) -> None:
        """What the client calls a turn is one request to the model. Ours ends with one that asks for no tool."""
        if self._has_answered.pop(self._agent, False):
            end = TurnEnd(f"end:{self._line_id}", self._session, self._agent, self._time, self._cwd, self._branch)
            out.append(end._replace(held=self._agent in self._held_by))

    def _call(self, data: Json, out: list[Event]) -> None:
        call = Call(
            id=string(data.get("toolCallId")) or self._line_id,
            session=self._session,
            agent=self._agent,
            time=self._time,
            cwd=self._cwd,
            tool=string(data.get("toolName")),
            kind="other",
            branch=self._branch,
            model=string(data.get("model")) or self._models.get(self._agent, ""),
            context_tokens=self._tokens.get(self._agent, 0),
            offset=self._offset,
        )
        given = forms.arguments(data.get("arguments"))
        self.unanswered[call.id] = tools.described(call, given, self._is_note)
        self._arguments[call.id] = given
        out.append(self.unanswered[call.id])

    def _result(self, data: Json, out: list[Event]) -> None:
        call = self.unanswered.pop(string(data.get("toolCallId")), None)
        if call is None:
            return
        given = mapping(self._arguments.pop(call.id))
        if data.get("success") is False:
            message = outputs.without_guidance(string(field(data, "error", "message")))
            result = tools.failed(call, self._time, message, string(field(data, "error", "code")))
        else:
            text = outputs.without_guidance(as_text(field(data, "result", "content")))
            result = tools.succeeded(call, self._time, text, field(data, "shellExecution", "exitCode"))
            result = self._files.sized(result, given, text, string(field(data, "result", "detailedContent")))
        out.append(result._replace(offset=self._offset))
        if result.status == "refused":
            feedback = max((result.output.partition(lead)[2].strip() for lead in _FEEDBACK), key=len)
            if feedback:
                out.append(self._typed(call.id, feedback)._replace(after="refusal"))

    def _hook_began(self, data: Json, out: list[Event]) -> None:
        """Its input names the folder as it is now, which a reader that starts part of the way in may have missed."""
        self._deliveries.hook_began(data)
        sent = forms.Sent(mapping(data.get("input")))
        if not self._agent:
            self._session, self._cwd = sent.session or self._session, paths.canonical(sent.cwd) or self._cwd

    def _hook_ended(self, data: Json, out: list[Event]) -> None:
        origin = Shown(self._line_id, self._session, self._time, self._cwd, "", "", "", model=True, person=False)
        self._said = tuple(self._deliveries.said(data, origin))
        for said in self._said:
            if said.event == "agentStop":
                self._held_by[self._agent] = said.text.strip()


_TAKERS: dict[str, Callable[[Reader, Json, list[Event]], None]] = {
    "session.start": Reader._start,
    "session.resume": Reader._resume,
    "session.context_changed": Reader._move,
    "session.usage_record": Reader._usage,
    "abort": Reader._abort,
    "user.message": Reader._prompt,
    "assistant.message": Reader._message,
    "assistant.turn_end": Reader._end_step,
    "tool.execution_start": Reader._call,
    "tool.execution_complete": Reader._result,
    "hook.start": Reader._hook_began,
    "hook.end": Reader._hook_ended,
}
