"""From the generator's drafts to sentences that the episode bears out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

from podsum.claims import FRAMING, as_equals, listed, topics_of, without_descriptors
from podsum.grounding import Verifier, people_named
from podsum.models.drafting import HEADLINE_MARK
from podsum.models.library import Models
from podsum.openings import is_finished
from podsum.people.finding import Participant
from podsum.reading import Reading
from podsum.recipe import Recipe
from podsum.spoken import count_words
from podsum.transcripts.sentences import split_text

REPEATED_SHARE = 0.65
MOST_TRIES = 4
GOING_ON = ("The episode covers", "Other topics include")  # without and with a list before
MOST_NAMED = 4

_LEANS_BACK = re.compile(r"(?:He|She|His|Her)\b")


@dataclass(frozen=True, slots=True)
class Draft:
    sentences: tuple[str, ...]
    headline: str


def parse_draft(written: str, language: str) -> Draft:
    """A sentence that was cut off is left out."""
    text, _, headline = " ".join(written.replace("*", "").split()).partition(HEADLINE_MARK)
    headline = re.sub(r"(?<![A-Z])\.$", "", headline.strip(' "“”'))
    return Draft(tuple(filter(is_finished, split_text(text, language))), headline)


class Editor:
    """Keeps the best summary that one episode's drafts allow so far, as `sentences`."""

    def __init__(self, reading: Reading, recipe: Recipe, models: Models) -> None:
        self._reading, self._recipe, self._models = reading, recipe, models
        self._verifier = Verifier(reading, models.encoder(recipe.encoder))
        self._mends = recipe.verify and reading.staged.language == "en"
        self._drafts: list[Draft] = []
        self._openings: list[str] = []
        self.check = cache(self._verifier.check)
        self.sentences: list[str] = []
        self.rejected = 0

    def take(self, written: Sequence[str], opening: str) -> None:
        """Take the drafts of one try, best first, which were asked to begin with `opening`."""
        drafts = [parse_draft(text, self._reading.staged.language) for text in written]
        if self._mends:
            texts = list(dict.fromkeys(text for draft in drafts for text in draft.sentences))
            self._verifier.meet(people_named(texts, self._models))
        if not self._drafts:
            self.rejected = sum(not self.passes(text) for text in drafts[0].sentences)
        self._drafts += drafts
        self._openings.append(opening)
        self.sentences = self._edited() if self._recipe.verify else self._unedited()

    def next_opening(self, least: int) -> str | None:
        """How another try should begin, if one is needed and may help."""
        if not self._mends:
            return None
        text, people = " ".join(self.sentences), opening_words(self._reading)
        if (not text or self._left_out(text)) and people not in self._openings:
            return people
        goes_on = f"{text} {GOING_ON[any(map(topics_of, self.sentences[1:]))]}"
        has_tries = len(self._openings) < MOST_TRIES and goes_on not in self._openings
        return goes_on if text and count_words(text) < least and has_tries else None

    def passes(self, text: str) -> bool:
        return not (self._recipe.verify and self.check(text).fault)

    def headline(self) -> str | None:
        """The first that passes, and holds nothing beyond the summary and the title."""
        content = self._verifier.content
        title = self._reading.staged.episode.title or ""
        known = content(" ".join([*self.sentences, title, FRAMING]))
        headlines = (draft.headline for draft in self._drafts if count_words(draft.headline) > 2)
        return next(
            (text for text in headlines if content(text) <= known and self.passes(text)), None
        )

    def _unedited(self) -> list[str]:
        return max((self._fitted(draft.sentences) for draft in self._drafts), key=self._is_enough)

    def _edited(self) -> list[str]:
        """The best opening, the rest of its draft, and as much of the others as is needed."""
        openers = [(text, draft) for draft in self._drafts for text in self._openers(draft)]
        if not openers and self._mends:
            return []
        opener, own = min(
            openers, key=lambda pair: self._left_out(pair[0]), default=("", self._drafts[0])
        )
        kept = [opener] if opener else []
        for draft in sorted(self._drafts, key=lambda draft: draft is not own):
            for previous, drafted in pairwise(draft.sentences):
                # After a dropped sentence, "she" would point at someone else.
                orphaned = _LEANS_BACK.match(drafted) and not self.passes(previous)
                if not orphaned and (draft is own or not self._is_enough(kept)):
                    text = self._pruned(drafted, kept)
                    kept += [text] if self._is_new(text, kept) and self.passes(text) else []
        return self._fitted(kept)

    def _openers(self, draft: Draft) -> list[str]:
        """Its first sentence if that passes, or else a form of it that claims less."""
        for text in draft.sentences[:1]:
            plain = without_descriptors(text, list(self._reading.cast.named_in(text)))
            return list(filter(self.passes, (text, as_equals(text), plain, as_equals(plain))))[:1]
        return []

    def _pruned(self, text: str, kept: Sequence[str]) -> str:
        """A list of topics keeps those that are new, and closely borne out."""
        lead, topics = topics_of(text) or ("", [])
        sound: list[str] = []
        for topic in topics:
            if self._is_new(topic, [*kept, *sound]) and self._verifier.bears_out(topic):
                sound.append(topic)
        return text if sound == topics else f"{lead}{listed(sound)}." if sound else ""

    def _left_out(self, text: str) -> int:
        named = {name for name, _, _ in self._reading.cast.named_in(text)}
        return sum(person.name not in named for person in main_people(self._reading))

    def _is_new(self, text: str, earlier: Sequence[str]) -> bool:
        own = self._verifier.content(text)
        return len(own & self._verifier.content(" ".join(earlier))) < REPEATED_SHARE * len(own)

    def _fitted(self, texts: Sequence[str]) -> list[str]:
        totals = accumulate(map(count_words, texts))
        return [
            t for t, total in zip(texts, totals, strict=True) if total <= self._recipe.max_words
        ]

    def _is_enough(self, texts: Sequence[str]) -> bool:
        return count_words(" ".join(texts)) >= self._recipe.min_words


def main_people(reading: Reading) -> list[Participant]:
    """Those whom a summary must name. A crowd need not be listed."""
    sure = [
        person
        for person in reading.cast.participants
        if person.labels
        or person.role != "speaker"
        or person.name in reading.staged.episode.people
        or (" " in person.name and "company" in person.ways())
    ]
    return sure if len(sure) <= MOST_NAMED else []


def opening_words(reading: Reading) -> str:
    """A true start for a second draft, from who takes part."""
    people = main_people(reading)
    guests = [person.name for person in people if person.role == "guest"]
    others = [person.name for person in people if person.role != "guest"]
    # "A and B talk with C" makes hosts of both, which the checks allow only where it is known.
    if guests and (len(others) < 2 or all(person.role != "speaker" for person in people)):
        return f"{listed(others) or 'The host'} talk{'s' * (len(others) < 2)} with {listed(guests)}"
    return f"{listed(others + guests)} discuss" if others[1:] else listed(others) or "This"
