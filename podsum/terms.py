"""Words as evidence: stems, numbers, and where in the episode each occurs."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache

import numpy as np
import Stemmer
import wordfreq
from spacy.util import get_lang_class

from podsum.vectors import Mask, Vectors, moving_mean

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+(?:['’][^\W\d_]+)?")
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    " fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_VALUES = (
    {word: value for value, word in enumerate(_SMALL.split())}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
    | {word: value for value, word in enumerate(_ORDINALS.split(), 3)}
)
_CENTURIES = ("sixteen", "seventeen", "eighteen", "nineteen", "twenty")
_SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "grand": 1000}
_MAGNITUDES = {"million", "billion", "trillion", "dozen"}


@cache
def stop_words(language: str) -> frozenset[str]:
    try:
        return frozenset(get_lang_class(language).Defaults.stop_words)
    except ImportError:  # spaCy's word for a language that it does not know
        return frozenset()


@cache
def frequencies(language: str) -> Mapping[str, float]:
    """The share of all text that each common word makes up. Empty for an unknown language."""
    known = language in wordfreq.available_languages("small")
    return wordfreq.get_frequency_dict(language, "small") if known else {}


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def is_number(term: str) -> bool:
    return term[0].isdigit() or term in _MAGNITUDES


class Terms:
    """Turns text into the terms that carry its content. Numbers become digits."""

    def __init__(self, language: str) -> None:
        self._stops = stop_words(language)
        self._english = language == "en"
        try:
            self._stem = Stemmer.Stemmer(language).stemWord
        except KeyError:
            self._stem = str

    def __call__(self, text: str) -> list[str]:
        folded = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
        words = [
            re.split("['’]", word)[0]
            for word in words_of(folded)
            if not word.endswith(("n't", "n’t"))
        ]
        return [
            word.replace(",", "") if is_number(word) else self._stem(word)
            for word in (_with_digits(words) if self._english else words)
            if is_number(word) or (len(word) > 1 and word not in self._stops)
        ]


def _with_digits(words: Sequence[str]) -> list[str]:
    """["two", "hundred", "and", "six"] becomes ["206"]. A lone "one" is seldom a count."""
    result: list[str] = []
    value = 0  # of the number being read, which is result[-1]
    for previous, word, following in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in _SCALES and (value or word in ("hundred", "thousand")):
            part = value % 1000 if word == "hundred" else value
            joined, value = value > 0, value - part + (part or 1) * _SCALES[word]
        elif word in _VALUES:
            step = _VALUES[word]
            joined = value > 0 and value % (10 if step < 10 else 100) == 0 and previous != "ten"
            value = step + (value if joined else 0)
            if not joined and step >= 10 and previous in _CENTURIES:  # "eighteen ninety"
                joined, value = True, 100 * _VALUES[previous] + step
        elif word.isdecimal() and len(word) < 4 and following in _SCALES:  # "15 thousand", "15k"
            joined, value = False, int(word)
        elif word == "and" and previous in _SCALES:
            continue
        else:
            value = 0
            result.append(word)
            continue
        result[len(result) - joined :] = ["one" if value == 1 else str(value)]
    return result


class Concordance:
    """The sentences in which each term occurs. `texts` holds some of `count` sentences."""

    def __init__(self, texts: Mapping[int, str], count: int, terms: Terms) -> None:
        self._count = count
        self._places: dict[str, set[int]] = defaultdict(set)
        for index, text in texts.items():
            for term in terms(text):
                self._places[term].add(index)

    def places(self, term: str) -> set[int]:
        return self._places.get(term, set())

    def coverage(
        self, terms: Collection[str], among: Mask | None = None, reach: int = 2
    ) -> Vectors:
        """For each sentence, the share of the terms said within `reach`. Rare terms count most."""
        shares, total = np.zeros(self._count, np.float32), 1e-9
        for term in sorted(terms):
            said = np.zeros(self._count, np.float32)
            said[list(self.places(term))] = 1
            # A term that is never said may be a paraphrase, so it counts as a fairly rare one.
            rarity = math.log(1 + self._count / (said.sum() or 8))
            shares += rarity * (moving_mean(said if among is None else said * among, reach) > 0)
            total += rarity
        return shares / np.float32(total)
