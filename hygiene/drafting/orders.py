"""An instruction file's Markdown as sentences, each with the heading and the lead-in that govern it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

CODE = r"§\d+"  # stands for a piece of code, so that no word in it is read as English
CODES = rf"{CODE}(?:(?:,? (?:or|and|nor|&) |, | ?/ ?| \+ ){CODE})*"
_LONGEST_SENTENCE = 600  # a longer one is no plain order, and would make the searches slow
_LONGEST_BLOCK = 10_000
_TOOLS = "npm|npx|pnpm|yarn|bunx|bun|pip3?|pipenv|poetry|uv|conda|sudo"
_SPAN = re.compile(
    r"(?P<ticks>`{1,3})(?P<code>[^`]+)(?P=ticks)"
    r"|(?<![\w./@-])(?P<bare>"
    r"git (?:push|commit|reset|add|stash|rebase|clean|checkout)(?: --?[a-zA-Z][\w-]*| \.(?= |$))*"
    rf"|(?:{_TOOLS}|Bun|Yarn|Poetry|NPM|PNPM|UV)(?: run [\w:-]*\w| install| test)?|--[a-z][a-z-]+|console\.log|\.env"
    r"|[\w./-]*\w\.(?:json|lock|md|toml|ya?ml|db)|[\w.-]+/(?=[ ,]|\.?$)"
    r")(?![\w/-]|\.\w)"
)
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "powershell", "pwsh")
_BAD_MARK = re.compile(r"^\W*[❌🚫⛔✗✘]")
_LABEL = re.compile(
    r"^(?:(?:very )?important|critical|note|warning|mandatory|required|rule(?: \d+)?|remember|please)\b[:!,]? +", re.I
)


class Order(NamedTuple):
    """A sentence that may be an order. In all but `quote`, code is masked and emphasis is gone."""

    text: str
    quote: str
    line: int
    heading: str
    lead: str  # the line that introduces its list or block, as "Before committing:"
    before: str  # the sentence before it
    after: str  # the rest of its paragraph
    spans: Sequence[str]  # the file's code, by number
    listed: bool = False  # it opens a list item, or is a line of a fenced block

    @property
    def in_context(self) -> str:
        """With its lead-in and its heading, which may be all that says what it is about."""
        return f"{self.text} {self.lead} {self.heading}"

    def codes(self, text: str) -> list[str]:
        return [self.spans[int(number)] for number in re.findall(r"§(\d+)", text)]

    def unmasked(self, text: str) -> str:
        return _unmasked(text, self.spans, "")


def read(markdown: str) -> Iterator[Order]:
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(markdown)
    reader = _Reader()
    for at, token in enumerate(tokens):
        yield from reader.take(token, [earlier.type for earlier in tokens[max(at - 2, 0) : at]])


def _unmasked(text: str, spans: Sequence[str], mark: str) -> str:
    return re.sub(r"§(\d+)", lambda found: f"{mark}{spans[int(found[1])]}{mark}", text)


class _Reader:
    def __init__(self) -> None:
        self._spans: list[str] = []
        self._heading = ""
        self._last = ""  # the latest sentence
        self._introduction = ""  # the latest paragraph's end, if it leads into what follows
        self._leads: list[str] = []  # of each open list

    def take(self, token: Token, earlier: list[str]) -> Iterator[Order]:
        line = token.map[0] + 1 if token.map else 0
        if token.type.endswith("_list_open"):
            self._leads.append(self._lead())
            self._introduction = ""
        elif token.type.endswith("_list_close"):
            self._leads.pop()
            self._introduction = ""
        elif token.type == "list_item_open":
            self._introduction = ""
        elif token.type == "fence":
            if token.info.strip().lower() in _SHELLS:
                yield from self._fenced(token.content, line + 1)
            self._introduction = ""
        elif token.type == "inline" and earlier[-1] == "heading_open":
            self._heading = _tidy(self._masked(token.content[:_LONGEST_SENTENCE]))
            self._last = self._introduction = ""
        elif token.type == "inline" and earlier[-1] == "paragraph_open":
            yield from self._paragraph(token.content, line, listed=earlier[0] == "list_item_open")

    def _lead(self) -> str:
        return " ".join(filter(None, [*self._leads[-1:], self._introduction]))[-_LONGEST_SENTENCE:]

    def _masked(self, text: str) -> str:
        def mask(found: re.Match[str]) -> str:
            span = " ".join((found["code"] or found["bare"]).split())
            self._spans.append(span.lower() if re.fullmatch(_TOOLS, span, re.I) else span)
            return f"§{len(self._spans) - 1}"

        text = re.sub(r"\[([^\[\]]+)\]\([^()\s]*\)", r"\1", text[:_LONGEST_BLOCK].replace("§", ""))
        text = re.sub(r"~~[^~]+~~", "", text)
        return re.sub(r"\*+|\b_+|_+\b", "", _SPAN.sub(mask, text)).replace("\u2019", "'")

    def _paragraph(self, content: str, line: int, listed: bool) -> Iterator[Order]:
        masked = self._masked(content)
        # A line that opens with a capital, after one that does not run on, is a sentence of its own.
        pieces = re.split(r"((?<!e\.g)(?<!i\.e)(?<!etc)(?<=\S)[.!]\s+|(?<![,:])\n(?=[A-Z][a-z]|[^\w\s§(]))", masked)
        lead = self._leads[-1] if self._leads else ""
        for at in range(0, len(pieces), 2):
            text = _tidy(pieces[at])
            if text and len(text) <= _LONGEST_SENTENCE:
                yield Order(
                    text=text,
                    quote=_unmasked(" ".join(pieces[at].split()), self._spans, "`"),
                    line=line,
                    heading=self._heading,
                    lead=f"{lead} Never:".strip() if _BAD_MARK.match(pieces[at]) else lead,
                    before=self._last,
                    after=_tidy("".join(pieces[at + 2 :])),
                    spans=self._spans,
                    listed=at == 0 and (listed or bool(_BAD_MARK.match(masked))),
                )
                self._last = text
            line += "".join(pieces[at : at + 2]).count("\n")
        is_title = bool(re.fullmatch(r"\W*\*\*[^*]+\*\*", content))
        leads_on = self._last.endswith(":") or is_title or listed
        self._introduction = self._last if leads_on else ""

    def _fenced(self, content: str, first_line: int) -> Iterator[Order]:
        """Each command, as if it were a list item with its comments after it."""
        above = ""
        for line, source in enumerate(content.split("\n"), first_line):
            command, _, comment = f" {source.strip().removeprefix('$ ')}".partition(" #")
            if command.strip() and len(source) <= _LONGEST_SENTENCE:
                remark = _tidy(self._masked(f"{above} {comment}"))
                self._spans.append(command.strip())  # after the remark's own code, so that it is the last
                yield Order(
                    text=f"§{len(self._spans) - 1} - {remark}".removesuffix(" - "),
                    quote=f"`{command.strip()}` {comment.strip()}".strip(),
                    line=line,
                    heading=self._heading,
                    lead=self._lead(),
                    before="",
                    after="",
                    spans=self._spans,
                    listed=True,
                )
            else:
                above = comment[:_LONGEST_SENTENCE]


def _tidy(text: str) -> str:
    """One line, without what decorates it: a check box, a number, an emoji, "IMPORTANT:"."""
    text = re.sub(r"^(?:\[[ xX]\]|\[!\w+\]|\d+[.)] |[^\w§\"(])+", "", " ".join(text.split()))
    return _LABEL.sub("", text).rstrip(".! ")
