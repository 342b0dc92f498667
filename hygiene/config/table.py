"""Typed reading of one TOML table, with errors that name the file and the setting."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from hygiene.model import InputError

Choice = TypeVar("Choice", bound=str)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    import difflib

    names = sorted(known)
    close = difflib.get_close_matches(word.lower(), names, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(names)}."


class Table:
    def __init__(self, values: Mapping[str, Any], source: str, prefix: str = "") -> None:
        self.values = values
        self.source = source
        self.prefix = prefix

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.source}: `{self.prefix}{key}` {problem}")

    def only(self, *known: str) -> None:
        for key in self.values:
            if key not in known:
                raise self.error(key, f"is not a setting. {did_you_mean(key, known)}")

    def check_version(self, newest: int) -> None:
        if (self.count("version") or 1) > newest:
            raise self.error("version", "is newer than this release reads. Upgrade hygiene.")

    def _get(self, key: str, kind: type, wanted: str, default: Any) -> Any:
        if key in self.values and type(self.values[key]) is not kind:
            raise self.error(key, f"must be {wanted}, not {self.values[key]!r}.")
        return self.values.get(key, default)

    def flag(self, key: str, default: bool) -> bool:
        return bool(self._get(key, bool, "true or false", default))

    def text(self, key: str, default: str = "") -> str:
        return str(self._get(key, str, "a string", default))

    def required_text(self, key: str) -> str:
        if not self.text(key).strip():
            raise self.error(key, "is required.")
        return self.text(key)

    def count(self, key: str) -> int | None:
        value: int | None = self._get(key, int, "a whole number", None)
        if value is not None and value < 1:
            raise self.error(key, f"must be at least 1, not {value}.")
        return value

    def choice(self, key: str, choices: tuple[Choice, ...], default: Choice) -> Choice:
        value = self.text(key, default)
        if value not in choices:
            raise self.error(key, f"cannot be {value!r}. {did_you_mean(value, choices)}")
        return next(choice for choice in choices if choice == value)

    def texts(self, key: str) -> tuple[str, ...]:
        values = self._get(key, list, 'a list of strings, as in ["a", "b"]', [])
        if not all(isinstance(value, str) and value.strip() for value in values):
            raise self.error(key, "must hold only strings that are not empty.")
        return tuple(values)

    def table(self, key: str) -> "Table":
        return Table(self._get(key, dict, f"a table, [{self.prefix}{key}]", {}), self.source, f"{self.prefix}{key}.")

    def tables(self, key: str) -> list["Table"]:
        wanted = f"a list of tables, each headed [[{self.prefix}{key}]]"
        values = self._get(key, list, wanted, [])
        if not all(isinstance(value, dict) for value in values):
            raise self.error(key, f"must be {wanted}.")
        return [Table(value, self.source, f"{self.prefix}{key}.") for value in values]
