"""Dates in headings, as people write them."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = (
    r"(?<![a-z])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_DAY = r"(?<![\d#])(?P<day>\d\d?)(?:st|nd|rd|th)?"
_FORMS = (
    rf"{_YEAR} ?[-/._年년] ?(?P<month>\d\d?) ?[-/._月월] ?{_DAY}(?!\d)",
    rf"{_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)(?!\d)",
    rf"{_NAME}[ -]{_DAY}(?:[-–]\d\d?)?,?[ -]{_YEAR}(?!\d)",
    rf"{_DAY}\.?[ -](?:of )?{_NAME},?[ -]{_YEAR}(?!\d)",
    rf"{_YEAR}[ -]{_NAME}[ -]{_DAY}(?!\d)",
    rf"(?<![\d.])(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark){_YEAR}(?!\d)",
    rf"{_NAME},? {_YEAR}(?!\d)",
    rf"{_YEAR}(?:-(?=\d\d)| ?[年년] ?)(?P<month>\d\d?)(?![\d-])",
)


def dates_in(headings: Sequence[str]) -> list[datetime | None]:
    """Each heading's date. 01/02/2026 counts only if others among them show which number is the day."""
    matches = [_search(heading) for heading in headings]
    pairs = [match for match in matches if match and "first" in match.re.groupindex]
    day_first = any(int(pair["first"]) > 12 or pair["mark"] == "." for pair in pairs)
    month_first = any(int(pair["second"]) > 12 for pair in pairs)
    return [_date(match, None if day_first == month_first else day_first) if match else None for match in matches]


def _search(heading: str) -> re.Match[str] | None:
    text = unicodedata.normalize("NFKC", heading).lower()
    return next((match for form in _FORMS if (match := re.search(form, text))), None)


def _date(match: re.Match[str], day_first: bool | None) -> datetime | None:
    parts = match.groupdict()
    if "first" in parts:
        if day_first is None:
            return None
        parts["day"], parts["month"] = match.group("first", "second") if day_first else match.group("second", "first")
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"][:3]) + 1
    clock = re.search(r"(?<!\d)([01]?\d|2[0-3]):([0-5]\d)(?::\d\d)? ?([ap]m\b)?", match.string[match.end() :])
    hour, minute = (int(clock[1]), int(clock[2])) if clock else (0, 0)
    if clock and clock[3]:
        hour = hour % 12 + 12 * (clock[3] == "pm")
    try:
        return datetime(int(parts["year"]), month, int(parts.get("day", 1)), hour, minute)
    except ValueError:
        return None
