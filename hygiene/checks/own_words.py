"""What a person wrote in a prompt, apart from what they pasted or a program wrote for them."""

import re

_ENDS = 3000  # people write before and after a long paste, not in the middle of it
_MACHINE = (
    r"\s*(?:<(?:task-notification|command-|local-command|bash-|teammate-|system-reminder|environment_context)"
    r"|\[request interrupted|stop hook|implement the following plan|this session is being continued|caveat: "
    r"|base directory for this skill|you are (?:an?|the) (?:[\w-]+ ){0,5}(?:assistant|agent|reviewer|expert|engineer"
    r"|developer|judge|grader|evaluator|specialist)\b|your (?:task|job|role) is)"
)
_SPANS = (
    r"(?s)(```|~~~).*?(?:\1|\Z)",
    r"(?s)<([a-z][\w-]{2,40})(?: [^>\n]{0,200})?>.*?</\1>",
    r"`[^`\n]{1,300}`",
    r'"[^"\n]{1,300}"|“[^”\n]{1,300}”|「[^」\n]{1,300}」|(?<!\w)\'[^\'\n]{1,120}\'(?!\w)',
    r"https?://\S+|\[(?:image|pasted text)[^\]\n]{0,200}\]",
)
_PASTED_LINE = (
    r"\s*(?:[>$|#{}❯⏺⎿●│✗✘×✓]|//|/\*|@@|\+\+\+|\[?\d{4}[-/]\d\d|\[?\d\d:\d\d:\d\d|\d+\s*[|→]|at \S+ ?\(|traceback"
    r"|\[?(?:[\w.]{0,60}(?:error|exception|warning)|warn|info|debug|fatal|fail|failed|panic|hint|remote)(?:\]|:|\[)"
    r"|npm (?:err|warn)|e {2,}|\S{1,200}\.\w{1,5}[:(]\d+|(?:def|class|const|var|func|function|fn) \w+ ?[(=:{]"
    r"|(?:raise|throw|assert) .{0,60}[(=])|(?: {4}|\t)(?!\s*(?:[-*]|\d+\.) )|.*(?:[{}]|\);)\s*$"
)
_LOG_LEVEL = r"(?:\S{1,30} +){0,3}(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?)\b"


def fold(text: str) -> str:
    """Lower case, with straight apostrophes."""
    return re.sub("[’‘ʼ´＇]", "'", text.lower()).replace("\xa0", " ")


def own_words(prompt: str) -> str:
    """Folded, one line for each line kept; empty for a prompt that a program wrote."""
    if len(prompt) > 2 * _ENDS:
        prompt = re.sub(_SPANS[0], " ", prompt)
        prompt = f"{prompt[:_ENDS]}\n{prompt[max(_ENDS, len(prompt) - _ENDS) :]}"
    lines = prompt.strip().splitlines()
    text = fold("\n".join(line for line in lines if not re.match(_LOG_LEVEL, line)))
    if re.match(_MACHINE, text):
        return ""
    for pattern in _SPANS:
        text = re.sub(pattern, "_", text)
    if len(re.findall(r"(?m)^#{1,4} \S", text)) >= 2:
        text = text[: text.index("#")]  # a document follows: a plan, a skill or a template
    return "\n".join(
        " ".join(line.split()) for line in text.split("\n") if line.strip() and not re.match(_PASTED_LINE, line)
    )
