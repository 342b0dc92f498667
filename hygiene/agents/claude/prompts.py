"""Telling what a person typed from what the client put in a user message."""

import re

INTERRUPT = "[Request interrupted by user"
_MACHINE_STARTS = (
    INTERRUPT,
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "<teammate-message",
    "<post-tool-use-hook>",
    "<session-start-hook>",
    "<user-prompt-submit-hook>",
    "<user-memory-input>",
    "Stop hook",
    "Implement the following plan:",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
)
_WRAPPER = r"<(ide_\w+|system_instruction|system-reminder|context(?= ref=))\b[^>]{0,2000}>"
_FEEDBACK = r"the user said:\s*|user provided the following reason for the rejection:\s*"
_CLIENT_FEEDBACK = ("The user wants to clarify these questions", "The user has indicated")


def typed(text: str) -> str:
    """The person's own words in a user message; empty if there are none."""
    text = (_without_wrappers(text) if "</" in text else text).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        return text.partition("<command-args>")[2].partition("</command-args>")[0].strip()
    return "" if text.startswith(_MACHINE_STARTS) else text


def feedback(refusal: str) -> str:
    """What the person wrote when refusing a call."""
    said = re.split(_FEEDBACK, refusal, maxsplit=1)[1:]
    text = _without_wrappers(said[0]).partition("\n\nNote: The user's next message")[0].strip() if said else ""
    return "" if text.startswith(_CLIENT_FEEDBACK) else text


def _without_wrappers(text: str) -> str:
    kept, position = [], 0
    for opening in re.finditer(_WRAPPER, text):
        if opening.start() < position:
            continue
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        kept.append(text[position : opening.start()])
        position = end + len(closing)
    return "".join(kept) + text[position:]
