"""Splits a message into words, spelt one way, so that a phrase is listed once however it was typed."""

import re

START = "^"  # of a sentence
END = "."  # of the message
CLAUSE_ENDS = frozenset((START, END, ",", "?"))

_WORD = re.compile(r"\w+(?:[-'./]\w+)*|[,?？.!;:\n]|[-–—](?= )")
# A sentence starts anew after these: "oh, no" opens with "no".
_FILLERS = frozenset(
    [
        "ok",
        "okay",
        "oh",
        "ah",
        "hm",
        "um",
        "so",
        "and",
        "also",
        "well",
        "sorry",
        "hey",
        "lol",
        "alright",
        "q",
        "question",
    ]
)
_UNSAID = "please pls clearly completely totally explicitly specifically literally quite very"
_NEGATED = "do does did is are was were has have had should would could"
_SPELLINGS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_UNSAID.split(), ()),
    **{f"{verb}{ending}": (verb, "not") for verb in _NEGATED.split() for ending in ("n't", "nt")},
    **{f"{word}{ending}": (word, "is") for word in ("it", "that", "there", "what", "here") for ending in ("'s", "s")},
    **{f"{word}'re": (word, "are") for word in ("you", "we", "they")},
    **{f"{word}'ve": (word, "have") for word in ("i", "you", "we", "should")},
    **{f"{word}'d": (word, "would") for word in ("i", "you", "we")},
    **{f"{word}'ll": (word, "will") for word in ("i", "you", "we")},
    **dict.fromkeys(("can't", "cant", "cannot"), ("can", "not")),
    **dict.fromkeys(("won't", "wont"), ("will", "not")),
    **dict.fromkeys(("i'm", "im"), ("i", "am")),
    **dict.fromkeys(("let's", "lets"), ("let", "us")),
    **dict.fromkeys(("hmm", "hmmm", "hmmmm", "mh", "erm"), ("hm",)),
    **dict.fromkeys(("umm", "uh", "uhm"), ("um",)),
    **dict.fromkeys(("noo", "nooo", "nono", "nope", "nah"), ("no",)),
    **dict.fromkeys(("yeah", "yea", "yep", "yup"), ("yes",)),
    **dict.fromkeys(".!;:\n", (START,)),
    **dict.fromkeys("-–—", (",",)),
    **dict.fromkeys("?？", ("?", START)),
    "u": ("you",),
    "ur": ("your",),
    "youre": ("you", "are"),
}
_SPECIAL = frozenset((*_SPELLINGS, *_FILLERS, *CLAUSE_ENDS))


def split(text: str) -> list[str]:
    """The words of lower-case text, from START to END. Of the punctuation, only commas and question marks are kept."""
    words = [START]
    for typed in _WORD.findall(text):
        if typed not in _SPECIAL:
            words.append(typed)
            continue
        for word in _SPELLINGS.get(typed, (typed,)):
            if words[-1] != START:
                words.append(word)
            elif word in _FILLERS:
                words += (word, START)
            elif word not in CLAUSE_ENDS:
                words.append(word)
    if len(words) > 1 and words[-1] == START:
        words.pop()
    return [*words, END]


def opening(words: list[str]) -> int:
    """Where the first word that says something stands."""
    position = 1
    while words[position] in _FILLERS and words[position + 1] != END:
        position += 2
    return position
