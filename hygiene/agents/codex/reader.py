"""Codex CLI's rollout lines as events.

An older rollout has a script as one call, with an exit code only if the script printed it, and does not show what hooks
said. A patch does not show the size of the file that it edits, so replay leaves such an edit of a note undecided.
"""

from collections.abc import Callable
from typing import Any

from msgspec import ValidationError

from hygiene import paths
from hygiene.agents.codex import branches, forks, items, table, tools
from hygiene.agents.codex.calls import Calls
from hygiene.agents.codex.shapes import ANY, LINE, Body, Line
from hygiene.agents.fields import as_text, field, mapping, string
from hygiene.agents.interface import Shown
from hygiene.agents.lines import part, seconds
from hygiene.model import Call, Event, Prompt, Result, SessionStart, TurnEnd

_LINE_TYPES = ("session_meta", "turn_context", "response_item", "event_msg")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_WORK = (*_CALLS, "agent_message", "reasoning", "task_complete")


class Reader:
    client = table.NAME

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        return record.get("type") in _LINE_TYPES and isinstance(record.get("payload"), dict)

    def __init__(self, name: str, is_note: Callable[[str], bool]) -> None:
        self.began = 0.0
        self._calls = Calls(is_note)
        self.unanswered = self._calls.unanswered
        self._file = ""
        self._session, self._agent, self._cwd, self._branch, self._model = name, "", "", "", ""
        self._time, self._tokens = 0.0, 0
        self._own = ""  # the id in the file's header
        self._has_items = self._interrupted = self._is_held = False
        self._has_worked: bool | None = None  # taken to be so when reading starts part of the way in
        self._seen: set[str] = set()
        self._parent = ""  # of a fork, until its prompts have been looked up
        self._inherited: list[Prompt] = []
        self._occasion = "SessionStart"  # the last for which a hook could have run
        self._answered: list[str] = []  # the calls that have ended since the model last asked for one
        self._shown: list[Shown] = []

    def open(self, path: str) -> None:
        self._file = path

    def read(self, raw: bytes, offset: int, out: list[Event]) -> bool:
        if self._has_worked is None:
            self._begin(offset)
        self._shown.clear()
        line = LINE.decode(raw)
        if line.type in _LINE_TYPES:
            known = len(out)
            self._take(line, offset, out)
            for event in out[known:]:
                if isinstance(event, Result):
                    self._note_result(event)
        return bool(self._shown)

    def finish(self, out: list[Event]) -> None:
        self._calls.finish(out)

    def shown(self, raw: bytes) -> tuple[Shown, ...]:
        return tuple(self._shown)

    def records_hooks(self) -> bool:
        return self._has_items

    def _begin(self, offset: int) -> None:
        """Only the header says whose lines these are, so it is read even when reading starts further on."""
        self._has_worked = offset > 0
        header = forks.first_line(self._file) if offset and self._file else None
        if header and isinstance(header.payload, Body):
            self._describe(header.payload, [])

    def _take(self, line: Line, offset: int, out: list[Event]) -> None:
        body = line.payload
        if not isinstance(body, Body):
            raise ValidationError("no payload")
        self._time = seconds(line.timestamp, self._time)
        self.began = self.began or self._time
        self._has_items |= line.ordinal is not None and not self._own
        if body.type in _WORK or body.role == "assistant":
            self._has_worked = True
        if line.type == "session_meta":
            self._describe(body, out)
        elif line.type == "turn_context":
            self._cwd, self._model = paths.canonical(as_text(body.cwd)) or self._cwd, as_text(body.model)
        elif line.type == "event_msg":
            self._message(body, offset, out)
        elif body.type in _CALLS:
            self._occasion, self._answered = "PreToolUse", []
            self._calls.asked(self._blank(as_text(body.call_id), offset), body, self._has_items, out)
        elif body.type in ("function_call_output", "custom_tool_call_output"):
            self._calls.told(body, self._time, offset, out)
        elif body.type == "web_search_call":
            # The server runs it and records no result, so it is no tool call; it still shows that a search was made.
            search = self._blank(as_text(body.id) or f"{self._session}:{self._time}", offset)
            search = search._replace(tool="web_search", kind="search")
            out.append(Result(search, self._time, self._cwd, "ok", offset=offset))
        elif body.role == "developer" and b'"hooks.additional_context"' in bytes(body.origin):
            call = self._answered[0] if len(self._answered) == 1 else ""
            self._show(as_text(body.id), call, self._occasion, as_text(part(body.content, ANY)), stops=False)

    def _describe(self, meta: Body, out: list[Event]) -> None:
        if self._own:  # later headers are repeats, or those of the history that a fork copied
            if meta.id != self._own and not self._has_worked and not self._inherited:
                self._parent = self._parent or as_text(meta.id)
            return
        self._own, self._cwd = as_text(meta.id) or self._session, paths.canonical(as_text(meta.cwd))
        self._branch = as_text(field(meta.git, "branch"))
        self._has_items = meta.history_mode == "paginated"
        self._parent = as_text(meta.forked_from_id)
        if self._parent and self._has_items:  # such a fork points to its parent's work, and copies none of it
            self._has_worked = True
        subagent = field(meta.source, "subagent")
        if subagent:
            parent = field(subagent, "thread_spawn", "parent_thread_id") or meta.parent_thread_id
            self._session, self._agent = as_text(parent) or self._own, self._own
        else:
            self._session = self._own
            out.append(SessionStart(f"start:{self._own}", self._own, "", self._time, self._cwd, self._branch))

    def _message(self, body: Body, offset: int, out: list[Event]) -> None:
        if body.type == "turn_aborted":
            self._interrupted, self._is_held = True, False
        elif body.type == "task_complete":  # an interrupted turn has `turn_aborted` in its place
            self._end_turn(as_text(body.turn_id) or f"{self._session}:{self._time}", out)
            self._is_held = False
        elif body.type == "token_count":
            tokens = field(part(body.info, ANY), "last_token_usage", "input_tokens")
            self._tokens = tokens if isinstance(tokens, int) else self._tokens
        elif body.type == "user_message":
            text = tools.typed(as_text(part(body.message, ANY)))
            self._prompt(self._original_id(text) or f"{self._session}:{self._time}", "", text, offset, out)
        elif body.type == "exec_command_end":
            self._calls.exited(body, self._time, offset, out)
        elif body.type == "item_completed" and self._has_items:
            self._item(body, offset, out)

    def _item(self, body: Body, offset: int, out: list[Event]) -> None:
        item = mapping(part(body.item, ANY))
        id, kind = as_text(item.get("id")), string(item.get("type"))
        if kind in items.TOOLS:
            began = body.started_at_ms / 1000 if type(body.started_at_ms) is int else self._time
            blank = self._blank(id, offset)._replace(time=min(began, self._time) or self._time)
            self._calls.ran(blank, item, self._time, out)
        elif kind == "UserMessage":
            text = tools.typed(as_text(item.get("content")))
            self._prompt(id or f"{self._session}:{self._time}", as_text(body.turn_id), text, offset, out)
        elif kind == "HookPrompt":  # the turn came to its end, and a hook held it
            self._end_turn(id, out)
            self._is_held = True
            self._show(id, "", "SubagentStop" if self._agent else "Stop", as_text(item.get("fragments")), stops=True)

    def _original_id(self, text: str) -> str:
        """The id of the parent's prompt, if this is a fork's copy of one. The copies come first, in order."""
        if self._agent or not text:
            return ""
        if self._parent:
            self._inherited, self._parent = forks.inherited(self._parent, self._file, self.began), ""
        if self._inherited and self._inherited[0].text == text:
            return self._inherited.pop(0).id
        self._inherited.clear()
        return ""

    def _prompt(self, id: str, key: str, text: str, offset: int, out: list[Event]) -> None:
        if text and not self._agent and id not in self._seen:
            self._seen.add(id)
            prompt = Prompt(id, self._session, "", self._time, self._cwd, text, key=key, offset=offset)
            out.append(prompt._replace(first=not self._has_worked, after="interrupt" if self._interrupted else ""))
        self._interrupted = False
        self._occasion, self._answered = "UserPromptSubmit", []

    def _end_turn(self, name: str, out: list[Event]) -> None:
        id = f"end:{name}"
        if id not in self._seen:
            self._seen.add(id)
            out.append(TurnEnd(id, self._session, self._agent, self._time, self._cwd, self._branch, self._is_held))

    def _blank(self, id: str, offset: int) -> Call:
        call = Call(id, self._session, self._agent, self._time, self._cwd, "", "other", offset=offset)
        return call._replace(branch=self._branch, model=self._model, context_tokens=self._tokens)

    def _note_result(self, result: Result) -> None:
        self._branch = branches.after(result, self._branch, self._cwd)
        if result.status == "denied" and tools.BLOCKED in result.output:
            self._show(result.id, result.id, "PreToolUse", result.output.partition(tools.BLOCKED)[2], stops=True)
        else:
            self._occasion = "PostToolUse"
            self._answered.append(result.id)

    def _show(self, id: str, call: str, event: str, text: str, stops: bool) -> None:
        """The person sees why a hook stopped something. What else a hook told them is not recorded."""
        shown = Shown(
            id=id or f"{self._session}:{self._time}",
            session=self._session,
            time=self._time,
            cwd=self._cwd,
            call=call,
            event=event,
            text=text,
            model=True,
            person=stops,
            always_recorded=stops,
        )
        self._shown.append(shown)
