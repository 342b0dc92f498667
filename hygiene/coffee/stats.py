"""Rates with their 95% intervals, and the test that a difference must pass before it is called a pattern."""

from collections import Counter
from collections.abc import Iterable
from math import erfc, log, sqrt
from typing import NamedTuple

ENOUGH = 30  # a smaller denominator gives no rate
_FEWEST_HITS = 5
_Z = 1.96


class Rate(NamedTuple):
    hits: int
    of: int
    value: float | None = None  # None: not enough data
    low: float | None = None
    high: float | None = None


def share(count: int, of: int) -> Rate:
    """With Wilson's interval."""
    if of < ENOUGH:
        return Rate(count, of)
    centre, spread = count + _Z**2 / 2, _Z * sqrt(count * (of - count) / of + _Z**2 / 4)
    return Rate(count, of, count / of, max(0, centre - spread) / (of + _Z**2), min(1, (centre + spread) / (of + _Z**2)))


def frequency(count: int, of: int) -> Rate:
    """For a count that may exceed its denominator, as beans a prompt may: the Poisson score interval."""
    if of < ENOUGH:
        return Rate(count, of)
    centre, spread = count + _Z**2 / 2, _Z * sqrt(count + _Z**2 / 4)
    return Rate(count, of, count / of, max(0, centre - spread) / of, (centre + spread) / of)


class Sample:
    """Trials and hits, by session."""

    def __init__(self, outcomes: Iterable[tuple[str, bool]] = ()) -> None:
        self.trials: Counter[str] = Counter()
        self.hits: Counter[str] = Counter()
        for session, hit in outcomes:
            self.trials[session] += 1
            self.hits[session] += hit

    @classmethod
    def joined(cls, samples: Iterable["Sample"]) -> "Sample":
        whole = cls()
        for sample in samples:
            whole.trials.update(sample.trials)
            whole.hits.update(sample.hits)
        return whole

    @property
    def rate(self) -> Rate:
        return share(self.hits.total(), self.trials.total())


def chance(one: Sample, other: Sample) -> float | None:
    """The two-sided p-value of the difference in rates; None if there is too little to test.

    A G-test, scaled down by how far hits bunch within sessions: one bad afternoon is not forty pieces of evidence.
    """
    a, b = one.rate, other.rate
    if a.value is None or b.value is None or a.hits + b.hits < _FEWEST_HITS:
        return None
    pooled = (a.hits + b.hits) / (a.of + b.of)
    cells = [(r.hits, r.of * pooled) for r in (a, b)] + [(r.of - r.hits, r.of * (1 - pooled)) for r in (a, b)]
    g = 2 * sum(seen * log(seen / expected) for seen, expected in cells if seen)
    independent = a.value * (1 - a.value) / a.of + b.value * (1 - b.value) / b.of
    sessions = one.trials.keys() | other.trials.keys()
    bunched = sum(
        ((one.hits[s] - a.value * one.trials[s]) / a.of - (other.hits[s] - b.value * other.trials[s]) / b.of) ** 2
        for s in sessions
    )
    fewest = min(len(one.trials), len(other.trials))
    bunched *= (fewest + 1) / max(1, fewest - 1)  # few sessions understate their own spread
    return erfc(sqrt(max(0, g) / max(1, bunched / independent if independent else 1) / 2))
