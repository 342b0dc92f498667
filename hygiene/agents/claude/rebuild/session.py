"""Following a session line by line, to tell which hook events the client fired and with which fields."""

import dataclasses
import re
from collections.abc import Container
from typing import Any

from hygiene.agents.claude import prompts, subagents
from hygiene.agents.claude.rebuild import results
from hygiene.agents.claude.rebuild.moments import Moments, Place
from hygiene.agents.claude.rebuild.records import Line, agent_meta, blocks, identity, text_of
from hygiene.agents.fields import Json, field, mapping, string

_V2, _NEWEST = (2, 0), (2, 1)


@dataclasses.dataclass
class _Agent:
    id: str
    kind: str = ""
    model: Json = dataclasses.field(default_factory=dict)
    message: str = ""
    batch: dict[str, Json] = dataclasses.field(default_factory=dict)
    batch_end: Place | None = None
    reply: tuple[Place, str] | None = None  # a reply with no tool call: the turn ends unless more follows
    sent_back: bool = False  # by a Stop hook


class Session:
    def __init__(self, moments: Moments, copied: Container[str]) -> None:
        self.moments, self.copied = moments, copied
        self.here = Place()
        self.generation: tuple[int, ...] = _NEWEST
        self.mode = "default"
        self.agents: dict[str, _Agent] = {}
        self.calls: dict[str, tuple[Json, Place]] = {}
        self.launched: dict[str, str] = {}  # a subagent's type, by its prompt
        self.seen: set[str] = set()
        self.start = ""  # the id of this run's SessionStart, while the client is running
        self.source, self.trigger = "startup", "auto"
        self.last = self.here  # the main agent's latest line

    def read(self, order: int, line: Line) -> None:
        record = line.record
        kind, key = record.get("type"), identity(record)
        self.here = self.here.moved_to(order, line)
        version = re.match(r"(\d{1,4})\.(\d{1,4})", string(record.get("version")))
        if version:
            self.generation = int(version[1]), int(version[2])
        if key in self.copied:
            if not self.start:
                self.source = "fork" if self.generation >= _NEWEST else "resume"
        elif kind == "cost-state":  # written as the client exits
            self.close()
        elif kind in ("user", "assistant", "system", "attachment") and key not in self.seen:
            self.seen.add(key or "?")
            self.mode = string(record.get("permissionMode")) or self.mode
            self._conversation(kind, record)

    def close(self) -> None:
        for agent in self.agents.values():
            self._settle(agent)
        if self.start:
            self.moments.add("SessionEnd", {"reason": "other"}, self.last._replace(order=self.here.order), after=True)
            self.start, self.source = "", "resume"

    def _conversation(self, kind: str, record: Json) -> None:
        name = subagents.of_line(record.get("isSidechain"), record.get("agentId"))
        agent = self.agents.get(name) or self.agents.setdefault(name, _Agent(name))
        attachment = mapping(record.get("attachment"))
        if not self.start and not name and kind != "attachment":
            fresh = self.here._replace(prompt_id="", before=(self.here.line.file, 0))
            at = fresh if self.source == "startup" else self.here._replace(prompt_id="")
            self.start = self.moments.add("SessionStart", {"source": self.source}, at)
        if not name:
            self.last = self.here
        if kind == "assistant":
            self._assistant(agent, record, mapping(record.get("message")))
        elif kind == "user":
            self._user(agent, record, field(record, "message", "content"))
        elif kind == "system":
            self._system(agent, record)
        elif attachment.get("type") == "queued_command" and not name:
            self._prompt(agent, text_of(attachment.get("prompt")))

    def _assistant(self, agent: _Agent, record: Json, message: Json) -> None:
        if message.get("model") == prompts.SYNTHETIC:
            return
        name = string(message.get("id"))
        if name != agent.message or not name:
            if agent.reply and not _ended(agent.reply[0]):
                agent.reply = None
            self._settle(agent)
            agent.message = name
        agent.model = {"model": message["model"]} if message.get("model") else {}
        if record.get("effort"):
            agent.model["effort"] = {"level": record["effort"]}
        for block in blocks(message.get("content")):
            call = string(block.get("id"))
            if block.get("type") == "tool_use" and call and call not in self.calls:
                self.calls[call] = block, self.here._replace(line=self.here.line._replace(record={}))
                agent.batch[call], agent.reply = self._call(block), None
                given = mapping(block.get("input"))
                self.launched[string(given.get("prompt"))] = string(given.get("subagent_type"))
                self.moments.add("PreToolUse", self._about(agent) | self._call(block), self.here, call, after=True)
            elif block.get("type") == "text" and not agent.batch:
                agent.reply = self.here, string(block.get("text"))

    def _user(self, agent: _Agent, record: Json, content: Any) -> None:
        answers = [block for block in blocks(content) if block.get("type") == "tool_result"]
        for block in answers:
            self._result(agent, block, record)
        text = text_of(content)
        is_held = prompts.HELD_TURN.match(text)
        command, arguments = prompts.slash_command(text)
        if answers or (record.get("isMeta") and not is_held):
            return
        if text.startswith(prompts.INTERRUPT):
            agent.reply = None
        elif is_held:
            self._settle(agent)
            agent.sent_back = True
        elif agent.id:
            self._agent_start(agent, text)
        elif record.get("isCompactSummary"):
            self._compacted()
        elif command:
            self._command(agent, command, arguments)
        elif text.startswith(prompts.COMMAND_OUTPUT):
            self._not_a_prompt()
        elif prompts.was_submitted(text):
            self._prompt(agent, text)

    def _system(self, agent: _Agent, record: Json) -> None:
        text = string(record.get("content"))
        if record.get("subtype") == "compact_boundary":
            self.trigger = string(field(record, "compactMetadata", "trigger")) or "auto"
            instructions = None if self.generation >= _NEWEST else ""
            self._emit("PreCompact", {"trigger": self.trigger, "custom_instructions": instructions})
        elif record.get("subtype") in ("stop_hook_summary", "turn_duration"):
            self._settle(agent)
        elif text.startswith(prompts.COMMAND_OUTPUT):
            self._not_a_prompt()
        elif blocked := prompts.blocked(text):
            self._prompt(agent, blocked[1])

    def _result(self, agent: _Agent, block: Json, record: Json) -> None:
        key = string(block.get("tool_use_id"))
        call, began = self.calls.get(key, ({}, self.here))
        if not call:
            return
        self.calls[key] = {}, began
        fields = self._about(agent) | self._call(call)
        if call.get("name") in subagents.LAUNCHERS and not field(record, "toolUseResult", "isAsync"):
            self._settle(self.agents.get(subagents.of_line(True, field(record, "toolUseResult", "agentId"))))
        fate = results.fate(string(call.get("name")), block, record)
        if self.generation >= _NEWEST and fate in ("succeeded", "failed"):
            fields["duration_ms"] = max(0, round((self.here.line.time - began.line.time) * 1000))
        if fate == "invalid":
            self.moments.withdraw("PreToolUse", key)
        elif fate == "succeeded":
            if self.here.cwd != began.cwd and self.generation >= _NEWEST and call.get("name") == "Bash":
                self._emit("CwdChanged", {"old_cwd": began.cwd, "new_cwd": self.here.cwd}, key)
            self._emit("PostToolUse", fields | {"tool_response": results.response(call, block, record)}, key)
        elif fate == "failed" and self.generation >= _V2:
            self._emit("PostToolUseFailure", fields | results.failure(block), key)
        elif results.was_asked(block, record) and self.generation >= _NEWEST:
            fields.pop("tool_use_id", None)
            self._emit("PermissionRequest", fields, key)
        if record.get("toolDenialByPerson"):
            agent.batch.clear()
        elif key in agent.batch:
            agent.batch[key]["tool_response"], agent.batch_end = block.get("content"), self.here

    def _prompt(self, agent: _Agent, text: str) -> None:
        self._settle(agent)
        agent.sent_back = False
        self._emit("UserPromptSubmit", {"permission_mode": self.mode, "prompt": text})

    def _command(self, agent: _Agent, name: str, arguments: str) -> None:
        if name == "/clear" and not agent.message:
            self.moments.payload("SessionStart", self.start)["source"] = "clear"
        if name not in ("/clear", "/compact", "/exit"):
            self._prompt(agent, f"{name} {arguments}".strip())

    def _not_a_prompt(self) -> None:
        """A command that prints its own output was the client's, and was never submitted."""
        parent = string(self.here.line.record.get("parentUuid"))
        if self.moments.payload("UserPromptSubmit", parent).get("prompt", "").startswith("/"):
            self.moments.withdraw("UserPromptSubmit", parent)

    def _compacted(self) -> None:
        self._emit("SessionStart", {"source": "compact"}, f"compact-{self.here.order}")
        if self.generation >= _NEWEST:
            summary = text_of(field(self.here.line.record, "message", "content"))
            self._emit("PostCompact", {"trigger": self.trigger, "compact_summary": summary})

    def _agent_start(self, agent: _Agent, prompt: str) -> None:
        if not agent.kind:
            noted = string(agent_meta(self.here.line.file).get("agentType"))
            agent.kind = noted or self.launched.get(prompt) or "general-purpose"
            if self.generation >= _V2:
                self._emit("SubagentStart", {"agent_id": agent.id, "agent_type": agent.kind})

    def _settle(self, agent: _Agent | None) -> None:
        """The agent's last reply is complete: its batch of calls is over, or its turn is."""
        if agent is None:
            return
        done = [call for call in agent.batch.values() if "tool_response" in call]
        if done and agent.batch_end and self.generation >= _NEWEST:
            self.moments.add("PostToolBatch", self._about(agent) | {"tool_calls": done}, agent.batch_end)
        if agent.reply:
            at, text = agent.reply
            fields = self._about(agent) | {"stop_hook_active": agent.sent_back}
            if self.generation >= _NEWEST:
                fields["last_assistant_message"] = text
            if agent.id and self.generation >= _V2:
                fields["agent_id"] = agent.id
            self.moments.add("SubagentStop" if agent.id else "Stop", fields, at, after=True)
        agent.batch, agent.reply = {}, None

    def _call(self, block: Json) -> Json:
        fields = {"tool_name": string(block.get("name")), "tool_input": mapping(block.get("input"))}
        return fields | {"tool_use_id": block["id"]} if self.generation >= _V2 else fields

    def _about(self, agent: _Agent) -> Json:
        fields: Json = {"permission_mode": self.mode}
        if self.generation >= _NEWEST:
            if agent.id:
                fields |= {"agent_id": agent.id, "agent_type": agent.kind or "general-purpose"}
            fields |= agent.model
        return fields

    def _emit(self, event: str, fields: Json, id: str = "") -> None:
        self.moments.add(event, fields, self.here, id)


def _ended(place: Place) -> bool:
    return string(field(place.line.record, "message", "stop_reason")) == "end_turn"
