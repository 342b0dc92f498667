"""One transcript of any client, recognised by its content, as a stream of events."""

import os
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import IO, Any, NamedTuple

from hygiene.agents import clients, drift, lines, unsupported
from hygiene.agents.interface import Shown
from hygiene.agents.interface.transcripts import Reader
from hygiene.model import Event, Prompt, Result

_LINES_TO_RECOGNISE = 1_000
_MOST_RECORDS_A_LINE = 10_000
_MOST_BARREN = 20_000  # lines in a row with no event; a small archive can unpack to millions
_BETWEEN_RECORDS = re.compile(rb"\}[\s\0\x1a\xef\xbb\xbf]*(?=\{)")
_HEAD_BYTES = 4096
_BATCH_LINES = 500
_BATCH_BYTES = 1024**2


class Damage(NamedTuple):
    line: int  # counted from `start`
    reason: str


class Transcript:
    """The attributes are set as `events` is read.

    `is_note` picks the files whose size is worth working out. `keep_shown` gathers what hooks said in `shown`.
    """

    def __init__(
        self,
        path: str,
        start: int = 0,
        is_note: Callable[[str], bool] = lambda path: False,
        keep_shown: bool = False,
    ) -> None:
        self.path = os.fspath(path)
        self._start, self._is_note, self._keep_shown = start, is_note, keep_shown
        self.client = ""
        self.problem = ""  # why the file was not read
        self.missing: list[str] = []  # what it seems to hold in a form that its reader does not know
        self.began = 0.0
        self.shown: list[Shown] = []
        self.records_hooks = False  # if not, an empty `shown` proves nothing
        self.damaged: list[Damage] = []
        self.resume_at = start  # reading on from here misses nothing, though it may repeat events
        self.sessions: set[str] = set()
        self._offset, self._lines = start, 0  # read so far
        self._unfinished = 0  # bytes of a last line that may still grow

    def events(self) -> Iterator[Event]:
        try:
            if reader := self._recognise():
                self.client = reader.client
                self._offset, self._lines, self._unfinished = self._start, 0, 0
                if hasattr(reader, "open"):
                    reader.open(self.path)
                with lines.open_lines(self.path, self._start) as stream:
                    yield from self._read(stream, reader)
        except OSError as error:
            self.problem = f"it cannot be read ({error.strerror or error})"
        except (EOFError, zlib.error):
            self.problem = "its compressed data is damaged"

    def _recognise(self) -> Reader | None:
        self.problem = "it is empty"
        other, records = "", 0
        readers = clients.readers()
        *others, last = (reader.client for reader in readers)
        known = f"{', '.join(others)} or {last}"
        with lines.open_lines(self.path, glance=True) as stream:
            for _ in range(_LINES_TO_RECOGNISE):
                raw = stream.readline(lines.MAX_LINE_BYTES)
                if not raw or records >= _MOST_RECORDS_A_LINE:
                    break
                for record in _objects(raw)[0]:
                    records += 1
                    for reader in readers:
                        if reader.recognises(record):
                            self.problem = ""
                            return reader(os.path.basename(self.path).partition(".")[0], self._is_note)
                    other = other or unsupported.writer(record)
                if raw.strip():
                    self.problem = f"it is not a {known} transcript (one JSON record a line)"
        with lines.open_lines(self.path, glance=True) as stream:
            other = unsupported.writer_of_document(stream.read(_HEAD_BYTES)) or other
        if other:
            self.problem = f"it seems to come from {other}; only the JSON lines of {known} are read"
        return None

    def _read(self, stream: IO[bytes], reader: Reader) -> Iterator[Event]:
        turn = self._start  # where the latest one began
        kinds: set[type] = set()
        last: Event | None = None
        for events in self._batches(stream, reader):
            kinds.update(map(type, events))
            self.sessions.update([event.session for event in events if type(event) is not Result])
            turn = max([turn, *[event.offset for event in events if type(event) is Prompt and event.key]])
            last = events[-1] if events else last
            yield from events
        if not self._start and self._lines > 1:  # neither the rest of a file nor a lone line need have every kind
            self.missing = drift.missing(self.path, kinds, is_subagents=bool(last and last.agent))
        self.began = reader.began
        self.records_hooks = reader.records_hooks()
        # A call from before the latest turn will never be answered.
        waiting = [call.offset for call in reader.unanswered.values() if call.offset >= turn]
        self.resume_at = min([self._offset - self._unfinished, *waiting])

    def _batches(self, stream: IO[bytes], reader: Reader) -> Iterator[list[Event]]:
        barren = 0
        out: list[Event] = []
        try:
            while records := self._read_batch(stream, reader, out):
                barren = 0 if out else barren + records
                if self._lines == 1 and os.path.getsize(self.path) == self._offset:
                    # A lone line, such as a saved case, is an excerpt: what came before it is not known.
                    out = [event._replace(first=False) if type(event) is Prompt else event for event in out]
                yield out
                out = []
                if barren >= _MOST_BARREN and stream.read(1):
                    cause = f"{barren:,} records with no event"
                    self.problem = f"it was read only up to line {self._lines:,}, after {cause}"
                    break
        except (EOFError, zlib.error):
            self.damaged.append(Damage(self._lines + 1, "the compressed data is cut off or damaged from here on"))
        reader.finish(out)
        yield out

    def _read_batch(self, stream: IO[bytes], reader: Reader, out: list[Event]) -> int:
        """Add the events of the next lines to `out`. Returns how many records they held."""
        read, keep_shown, limit = reader.read, self._keep_shown, lines.MAX_LINE_BYTES
        offset, number, rescued = self._offset, self._lines, 0
        end = offset + _BATCH_BYTES
        try:
            for raw in islice(iter(partial(stream.readline, limit), b""), _BATCH_LINES):
                number += 1
                size = len(raw)
                if size == limit and not raw.endswith(b"\n"):
                    size += sum(lines.skip_rest_of_line(stream))
                    self.damaged.append(Damage(number, f"longer than {limit // 1024**2} MB"))
                else:
                    try:
                        if read(raw, offset, out) and keep_shown:
                            self.shown += reader.shown(raw)
                    except lines.UNREADABLE:
                        rescued += self._rescue(reader, raw, number, offset, out)
                offset += size
                if offset >= end or rescued >= _BATCH_LINES:
                    break
            return number - self._lines + rescued
        finally:
            self._offset, self._lines = offset, number

    def _rescue(self, reader: Reader, raw: bytes, number: int, offset: int, out: list[Event]) -> int:
        """Read what a damaged line still holds. Returns how many records that was."""
        objects, whole = _objects(raw)
        reason = "not valid JSON" if raw.endswith(b"\n") else "cut off; the file may still be being written"
        for mended in map(lines.encoded, objects):
            try:
                if reader.read(mended, offset, out) and self._keep_shown:
                    self.shown += reader.shown(mended)
            except lines.UNREADABLE as error:
                whole, reason = False, f"not in the expected shape ({error})"
        if not whole:
            self.damaged.append(Damage(number, reason))
            self._unfinished = 0 if raw.endswith(b"\n") else len(raw)
        return len(objects)


def _objects(raw: bytes) -> tuple[list[dict[str, Any]], bool]:
    """As `lines.objects`, but of a line with a great many, only the first."""
    cut = next(islice(_BETWEEN_RECORDS.finditer(raw), _MOST_RECORDS_A_LINE, None), None)
    return (lines.objects(raw[: cut.end()])[0], False) if cut else lines.objects(raw)
