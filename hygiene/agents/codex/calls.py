"""A rollout's tool calls and their results, each once.

Every rollout has a line for what the model asked and one for what it was told. A current one also has an item for what
really ran: under the call's id if the model called the tool directly, and under an id of its own if a script did.
"""

from collections.abc import Callable

from hygiene.agents import patches
from hygiene.agents.codex import items, scripts, table, tools
from hygiene.agents.codex.scripts import Script
from hygiene.agents.codex.shapes import ANY, Body
from hygiene.agents.fields import Json, as_text, field
from hygiene.agents.lines import part
from hygiene.model import Call, Event, Result

_OUTPUT_KEPT = 30_000  # characters from a command's earlier polls


class Calls:
    """A `blank` is a call with no more than its id and what the line's surroundings say."""

    def __init__(self, is_note: Callable[[str], bool]) -> None:
        self.unanswered: dict[str, Call] = {}
        self._is_note = is_note
        self._seen: set[str] = set()
        self._scripts: dict[str, Script] = {}
        self._running: dict[str, Result] = {}  # by process: its exit comes with a later poll or item
        self._polls: dict[str, str] = {}  # the process that each asks about
        self._lone_steps: set[str] = set()  # the scripts with no items whose output can be only one command's
        self._early_exits: dict[str, tuple[Body, float]] = {}  # written before what the model was told

    def asked(self, blank: Call, body: Body, has_items: bool, out: list[Event]) -> None:
        """Take the model's request for a tool."""
        if not blank.id or blank.id in self._seen:
            return
        self._seen.add(blank.id)
        call = blank._replace(tool=as_text(body.name) or "local_shell")
        if has_items and call.tool == "exec":
            self._scripts[call.id] = Script(call, as_text(body.input), self._is_note)
        else:
            call = self._described(call, body)
            out.append(call)
        self.unanswered[call.id] = call

    def _described(self, call: Call, body: Body) -> Call:
        text = as_text(body.input)
        given = tools.json_object(as_text(body.arguments)) or body.action
        command = field(given, "command") or field(given, "cmd")
        kind, _ = table.kind_and_dialect(call.tool)
        if kind == "edit" or (isinstance(command, list) and command[:1] == [table.PATCH]):
            return patches.as_patch(call, text or as_text(command or field(given, "input")), self._is_note)
        if kind == "shell":
            call = call._replace(unsandboxed=tools.is_unsandboxed(given))
            return tools.as_shell(call, command, as_text(field(given, "workdir")), as_text(field(given, "shell")))
        if call.tool == "write_stdin":
            self._polls[call.id] = str(field(given, "session_id"))
        if call.tool != "exec":
            return call
        if scripts.has_one_step(text):
            self._lone_steps.add(call.id)
            self._polls[call.id] = scripts.polled_process(text)
        return scripts.as_one_call(call, text, self._is_note)

    def ran(self, blank: Call, item: Json, time: float, out: list[Event]) -> None:
        """Take an item for what really ran. `blank` has the time at which it began."""
        ran = items.as_call(blank._replace(tool=items.TOOLS[item["type"]]), item, self._is_note)
        call = self.unanswered.pop(ran.id, None) or self._take_running(ran.id)
        if call is None:
            if not ran.id or ran.id in self._seen:
                return
            self._seen.add(ran.id)
            for script in self._scripts.values():
                script.saw(ran)
            call = ran._replace(unsandboxed=any(script.is_unsandboxed for script in self._scripts.values()))
            out.append(call)
        elif call.kind == "shell" and ran.kind != "shell":  # Codex applies a patch that is piped to `apply_patch`
            call = ran._replace(time=call.time, offset=call.offset)
        out.append(items.result(call, item, time, blank.offset))

    def exited(self, body: Body, time: float, offset: int, out: list[Event]) -> None:
        """An older rollout's line for a command's exit. It is news only if the model was told that it still ran."""
        id = as_text(body.call_id)
        if id in self.unanswered:
            self._early_exits[id] = body, time
        call = self._take_running(id)
        if call:
            item = {"exit_code": body.exit_code, "aggregated_output": part(body.aggregated_output, ANY)}
            out.append(items.result(call, item, time, offset))

    def _take_running(self, id: str) -> Call | None:
        process = next((process for process, result in self._running.items() if result.id == id), None)
        return None if process is None else self._running.pop(process).call

    def told(self, body: Body, time: float, offset: int, out: list[Event]) -> None:
        """Take what the model was told of a call."""
        call = self.unanswered.pop(as_text(body.call_id), None)
        if call is None:
            return
        header, output, code = tools.split_output(part(body.output, ANY))
        if call.id in self._scripts:
            remainder = self._scripts.pop(call.id).remainder(header, output)
            if remainder:
                call, status, output = remainder
                out += (call, Result(call, time, call.cwd, status, output, offset=offset))
            return
        if call.id in self._lone_steps:
            header, output, code = tools.unwrapped(header, output)
        result = Result(call, time, call.cwd, tools.status(call, header, code), output, code, offset=offset)
        process = self._polls.pop(call.id, "")
        # A poll tells of the command that it polled, unless the poll itself failed.
        if process in self._running and result.status != "error":
            earlier = self._running.pop(process)
            out.append(Result(call, time, call.cwd, "ok", offset=offset))
            status = tools.status(earlier.call, header, code)
            result = result._replace(call=earlier.call, status=status, output=earlier.output[-_OUTPUT_KEPT:] + output)
        running = tools.RUNNING.search(header)
        if running and result.call.kind == "shell":
            self._running[running[1]] = result
        else:
            out.append(result._replace(created=call.kind == "write" and not result.flagged))
        if call.id in self._early_exits:
            self.exited(*self._early_exits.pop(call.id), offset, out)

    def finish(self, out: list[Event]) -> None:
        out.extend(self._running.values())
        self._running.clear()
