"""Names as the creator typed them, for those that speech recognition spelled its own way."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extract

from podsum.people.finding import Participant
from podsum.people.names import likeness, name_words
from podsum.terms import frequencies, words_of

LEAST_LIKENESS = 85
SHORTEST_NAME = 5


def people_spellings(people: Sequence[Participant]) -> dict[str, str]:
    """Each misheard full name, and how the metadata or the label spells it."""
    return {
        mention.name: person.name
        for person in people
        for mention in person.mentions
        if len(words := name_words(mention.name)) > 1
        and len(own := name_words(person.name)) > 1
        and not set(words) <= set(own)
        and likeness(mention.name, person.name)
    }


def coined_spellings(typed: str, said: str, language: str) -> dict[str, str]:
    """For the coined names in a title: "Sorcery" for "Sourcery", "bee line" for "BeeLine"."""
    known = frequencies(language)
    coined = [
        word
        for word in dict.fromkeys(words_of(typed))
        if known and len(word) >= SHORTEST_NAME and word[0].isupper() and word.lower() not in known
    ]
    words = words_of(said) if coined else []
    heard = Counter([*words, *map(" ".join, pairwise(words))])
    solid = {text: text.replace(" ", "").lower() for text in heard}
    spellings = {}
    for name in coined:
        own = name.lower()
        for form, _, text in extract(
            own, solid, scorer=ratio, score_cutoff=LEAST_LIKENESS, limit=9
        ):
            is_split = " " in text and form == own
            is_misheard = (
                re.fullmatch(r"[A-Z]\w+", text)
                and heard[text] > heard[name]
                and text not in typed
                and not (own.startswith(form) or form.startswith(own))  # only another ending
            )
            if is_split or is_misheard:
                spellings[text] = name
    return spellings


def respell(text: str, spellings: dict[str, str]) -> str:
    for heard, typed in spellings.items():
        if heard in text:
            text = typed.join(re.split(rf"\b{re.escape(heard)}\b", text))
    return text
