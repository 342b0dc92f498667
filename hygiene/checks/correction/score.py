"""Weighs the signs and words of a message. `benchmarks/corrections.py --fit` makes the weights."""

import json
import os
from functools import cache
from typing import NamedTuple

from hygiene.checks.correction.signs import Reading

WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.json")  # importing pathlib would slow the hook
ENOUGH = -0.75  # log odds, about one chance in three: a few false hits are better than misses


class Weights(NamedTuple):
    signs: dict[str, float]
    words: dict[str, float]

    def log_odds(self, reading: Reading) -> float:
        """The log odds that a message is a correction."""
        points = [self.signs.get(sign, 0.0) for sign in reading.signs]
        points += [self.words.get(word, 0.0) for word in reading.words]
        return round(sum(points), 2)  # so that the order of a set cannot tip the verdict


@cache
def fitted() -> Weights:
    with open(WEIGHTS_FILE, encoding="utf-8") as file:
        return Weights(**json.load(file))
