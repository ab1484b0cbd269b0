"""Keywords and chapters, in the episode's own words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from podsum.models.encoder import Encoder
from podsum.reading import Reading
from podsum.result import Chapter
from podsum.terms import Terms, frequencies, stop_words
from podsum.vectors import Vectors

KEYWORDS = 10
CANDIDATES = 48
TITLE_CHARACTERS = 39
MOST_CHAPTERS = 20
RARE = 3e-6  # of all text; anything rarer is no more telling

# A run of content words is taken for a noun phrase when one of these stands before it.
_BEFORE_NOUNS = frozenset(
    """a an the this these those of in on for with about from at by your our their his her
    its my some any many every between into called""".split()
)
_AFTER_NOUNS = frozenset(
    "and or but of is are was were has have that which who can will in".split()
)
_PAST = re.compile(r"[a-z]{2}[^e]ed$")
_ADVERB_OR_CONTRACTION = re.compile(r"['’]|^[a-z]{3,}[^aeiobp]ly$|^[a-z]{3,}ely$")
_VAGUE = frozenset(
    """near inside outside past ago oh hey hi wow gosh heck best idea end talk work pretty
    actual cool thing things stuff lot lots bit kind sort way ways time times people person
    today episode podcast show year years day days week couple bunch point example question
    sense fact course like yeah okay right good great little big new different actually
    basically just um uh going gonna want need know think said says got gets comes goes means
    looks makes conversation conversations moment second minute guy guys instance terms aspect
    scenario topic""".split()
)


def keywords_and_chapters(
    reading: Reading, encoder: Encoder
) -> tuple[tuple[str, ...], tuple[Chapter, ...]]:
    sentences = reading.staged.sentences
    terms = Terms(reading.staged.language)
    timed = all(sentence.span for sentence in sentences)
    sections = _sections(reading) if timed else []
    groups = [
        _phrases(reading, run, terms, count)
        for run, count in [(range(len(sentences)), CANDIDATES), *((s, 12) for s in sections)]
    ]
    texts = sorted({phrase for group in groups for phrase in group})
    vectors = dict(zip(texts, encoder.embed(texts), strict=True))

    def ranked(group: dict[str, float], run: range) -> list[str]:
        theme = reading.theme(run)
        return sorted(group, key=lambda p: -float(vectors[p] @ theme) * group[p])

    keywords = _distinct(ranked(groups[0], range(len(sentences))), terms)[:KEYWORDS]
    chapters: list[Chapter] = []
    used: set[str] = set()
    for section, group in zip(sections, groups[1:], strict=True):
        span = sentences[section.start].span
        start = round(span.start, 1) if chapters and span else 0.0
        fresh = [
            phrase for phrase in _distinct(ranked(group, section), terms) if phrase not in used
        ]
        if not chapters or (fresh and start > chapters[-1].start):
            title = _title(
                fresh or [reading.staged.episode.title or sentences[0].text],
                reading.staged.language,
            )
            chapters.append(Chapter(start=start, title=title))
            used.update(fresh[:2])
    return tuple(keywords), tuple(chapters)


def _sections(reading: Reading) -> list[range]:
    """Cut again and again where the two sides differ most. Their number grows as a square root."""
    words = np.array([sentence.words for sentence in reading.staged.sentences], np.float32)
    wanted = min(round(math.sqrt(words.sum() / 150)), MOST_CHAPTERS)
    before = np.insert(np.cumsum(words), 0, 0)
    weighted: Vectors = reading.embeddings * (words * reading.allowed)[:, None]
    sums = np.insert(np.cumsum(weighted, axis=0), 0, 0, axis=0)
    shortest = words.sum() / max(wanted, 1) / 2

    def best_cut(low: int, high: int) -> tuple[float, int]:
        at = np.arange(low, high)
        at = at[np.minimum(before[at] - before[low], before[high] - before[at]) >= shortest]
        if not len(at):
            return -1.0, low
        sides = np.linalg.norm(sums[at] - sums[low], axis=1)
        sides += np.linalg.norm(sums[high] - sums[at], axis=1)
        return float(sides.max() - np.linalg.norm(sums[high] - sums[low])), int(at[sides.argmax()])

    cuts = {0, len(words)}
    for _ in range(wanted - 1):
        cuts.add(max(best_cut(*edges) for edges in pairwise(sorted(cuts)))[1])
    return [range(*edges) for edges in pairwise(sorted(cuts))]


def _phrases(reading: Reading, run: range, terms: Terms, most: int) -> dict[str, float]:
    """The most telling noun phrases of a stretch, each in its commonest spelling, with a weight."""
    language = reading.staged.language
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for index in (index for index in run if reading.allowed[index]):
        for phrase in _noun_phrases(reading.respelled(index), language):
            if len(phrase) <= TITLE_CHARACTERS:
                spellings[tuple(terms(phrase))][phrase] += 1
    words = sum(reading.staged.sentences[index].words for index in run)
    counts = {own.most_common(1)[0][0]: own.total() for key, own in spellings.items() if key}
    weights = {phrase: _weight(phrase, count, words, language) for phrase, count in counts.items()}
    best = sorted(weights, key=weights.__getitem__, reverse=True)
    topics = (phrase for phrase in best if not any(reading.cast.named_in(phrase)))
    return {phrase: weights[phrase] for phrase in islice(topics, most)}


def _weight(phrase: str, count: int, words: int, language: str) -> float:
    """It grows with the count, and with how far that is above any text's: "life" seldom is."""
    parts = phrase.lower().split()
    usual = min(frequencies(language).get(part, RARE) for part in parts) / 10 ** (len(parts) - 1)
    surprise = math.log(1 + count / (words * max(usual, RARE)))
    return math.log(count + 0.3) * surprise * math.sqrt(len(parts))


def _noun_phrases(text: str, language: str) -> Iterator[str]:
    """Runs of up to three content words. In English, their neighbours must be a noun's."""
    english, stops = language == "en", stop_words(language)
    run: list[str] = []
    before = ""
    for token in [*re.findall(r"\w+(?:[-'’]\w+|\.(?:js|io|ai|net)\b)*|[^\w\s]", text), "."]:
        word = token.lower()
        vague = english and (word in _VAGUE or _ADVERB_OR_CONTRACTION.search(token))
        if token[0].isalpha() and len(token) > 1 and word not in stops and not vague:
            run.append(token)
            continue
        if english and run and run[-1].islower():
            is_verb = _PAST.search(run[-1]) or (token.isalpha() and word not in _AFTER_NOUNS)
            run = run[:-1] if is_verb and (len(run) > 1 or _PAST.search(run[-1])) else run
        is_noun = not english or before in _BEFORE_NOUNS or (before and " ".join(run).istitle())
        if is_noun and 0 < len(run) <= 3:
            yield " ".join(run)
        run, before = [], word


def _distinct(phrases: Sequence[str], terms: Terms) -> list[str]:
    kept: dict[frozenset[str], str] = {}
    for phrase in phrases:
        stems = frozenset(terms(phrase))
        if not any(stems <= other or other <= stems for other in kept):
            kept[stems] = phrase
    return list(kept.values())


def _title(phrases: Sequence[str], language: str) -> str:
    pair = (" and " if language == "en" else ", ").join(phrases[:2])
    title = pair if len(pair) <= TITLE_CHARACTERS else phrases[0][:TITLE_CHARACTERS].strip()
    return title[0].upper() + title[1:] if title.split()[0].islower() else title
