"""What the generator reads: the opening and the best passages, under a header."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from podsum.reading import Reading
from podsum.recipe import Recipe
from podsum.selection import outside, ranked_passages, top_sentences

_HESITATION = re.compile(r"(?i)(?:, )?\b(?:u+[mh]+|erm?|you know,|I mean,)(?![\w-]),?")
_STUTTER = re.compile(r"(?i)\b([a-z']+(?: [a-z']+)?)(?:,? \1\b)+")
LONGEST_HEADER_WORDS = 40
INTRODUCTION_WORDS = 300
SHORTEST_PASSAGE_WORDS = 50  # a model guesses at what a scrap is about


def brief(
    reading: Reading, recipe: Recipe, phrases: Sequence[str], fits: Callable[[str], bool]
) -> str:
    """The paper's top sentences, or as many passages as fit, with the episode's key `phrases`."""
    sentences = reading.staged.sentences
    if recipe.top_sentences:
        spoken = outside(reading.staged.adverts, len(sentences))
        chosen = top_sentences(reading.scores, spoken, recipe.top_sentences)
        return " ".join(sentences[index].text for index in chosen)
    header = _header(reading, phrases)
    everything = np.flatnonzero(reading.allowed).tolist()
    if len(everything) < 200 and fits(whole := header + _script(reading, everything)):
        return whole
    taken: set[int] = set()
    misses = 0
    for run in _runs(reading):
        more = taken | {index for index in run if reading.allowed[index]}
        if fits(header + _script(reading, sorted(more))):
            taken = more
        elif (misses := misses + 1) == 3:
            break
    return header + _script(reading, sorted(taken))


def _runs(reading: Reading) -> Iterator[Sequence[int]]:
    """Stretches of the episode, the most needed first."""
    sentences = reading.staged.sentences
    words = np.array([sentence.words for sentence in sentences]) * reading.allowed
    yield range(int(np.searchsorted(np.cumsum(words), INTRODUCTION_WORDS, side="right")))
    for person in reading.cast.participants[:6]:
        yield reading.introduction(person.name)
    passages = ranked_passages(sentences, reading.embeddings, reading.scores, reading.allowed)
    yield from (run for run in passages if words[run].sum() >= SHORTEST_PASSAGE_WORDS)


def _header(reading: Reading, phrases: Sequence[str]) -> str:
    episode = reading.staged.episode
    header = {"Show": episode.show, "Title": episode.title}
    for role in ("host", "speaker", "guest"):
        names = [person.name for person in reading.cast.participants if person.role == role]
        header[f"{role.title()}s"] = ", ".join(names)
    header["Recurring terms"] = ", ".join(phrases)
    return "".join(
        f"{key}: {' '.join(value.split()[:LONGEST_HEADER_WORDS])}\n"
        for key, value in header.items()
        if value
    )


def _script(reading: Reading, indices: list[int]) -> str:
    """A line for each turn, and a blank line where something is left out."""
    script, previous, voice = "", -2, None
    for index in indices:
        sentence = reading.staged.sentences[index]
        text = _STUTTER.sub(r"\1", _HESITATION.sub("", reading.respelled(index)))
        if reading.staged.language != "en":
            text = sentence.text
        gap, previous = index != previous + 1, index
        if sentence.words < 4 and not any(reading.cast.named_in(text)) and not gap:
            continue
        if gap or sentence.speaker != voice:
            voice = sentence.speaker
            name = reading.cast.speaker(index)
            script += "\n" * (1 + (gap and bool(script))) + (f"{name}:" if name else "-")
        script += " " + " ".join(text.split())
    return script
