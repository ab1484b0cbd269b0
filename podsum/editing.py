"""From the generator's drafts to sentences that the episode bears out."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise

from podsum.claims import (
    FRAMING,
    listed,
    split_gloss,
    subject_of,
    topics_of,
    without_descriptors,
    without_idle_words,
)
from podsum.closing import chosen_topics
from podsum.drafts import Draft, parse_draft
from podsum.first_words import (
    fresh_starts,
    main_people,
    recast,
    with_bio,
    with_named_subject,
    with_show,
)
from podsum.grounding import Verifier, people_named
from podsum.models.library import Models
from podsum.reading import Reading
from podsum.recipe import Recipe
from podsum.spoken import count_words

REPEATED_SHARE = 0.65
GOING_ON = ("The episode covers", "Other topics include")  # without and with a list before
LEAST_SUBJECT = 0.4  # of `Verifier.prominence`

_LEANS_BACK = re.compile(r"(?:He|She|His|Her|It)\b")
_LISTS = re.compile(
    r"^(?:They|The \w+|It|S?[Hh]e|(?:Other t|T)opics) (?:also )?(?:cover|includ|discuss)"
)


class Editor:
    """Keeps the best summary that one episode's drafts allow so far, as `sentences`."""

    def __init__(
        self, reading: Reading, recipe: Recipe, models: Models, keywords: Sequence[str]
    ) -> None:
        self._keywords = keywords
        self._reading, self._recipe, self._models = reading, recipe, models
        self._verifier = Verifier(reading, models.encoder(recipe.encoder))
        self._mends = recipe.verify and reading.staged.language == "en"
        self._drafts: list[Draft] = []
        self._openings: list[str] = []
        self.check = cache(self._verifier.check)
        self._prominence = cache(self._verifier.prominence)
        self._is_literal = self._mends and models.generator(recipe).keeps_wording
        self.sentences: list[str] = []
        self.rejected = 0

    def take(self, written: Sequence[str], opening: str) -> None:
        """Take the drafts of one try, best first, which were asked to begin with `opening`."""
        drafts = [parse_draft(text, self._reading.staged.language) for text in written]
        if opening.endswith(GOING_ON):  # only what follows the summary so far is new
            drafts = [Draft(("", *d.sentences[len(self.sentences) :]), d.headline) for d in drafts]
        if self._mends:
            texts = dict.fromkeys(text for draft in drafts for text in draft.sentences if text)
            self._verifier.meet(people_named(list(texts), self._models))
        if not self._drafts:
            self.rejected = sum(not self.passes(text) for text in drafts[0].sentences)
        self._drafts += drafts
        self._openings.append(opening)
        self.sentences = self._edited() if self._recipe.verify else self._unedited()

    def next_opening(self, least: int) -> str | None:
        """How another try should begin, if one is needed and may help."""
        if not self._mends:
            return None
        text = " ".join(self.sentences)
        if not text or self._left_out(text):
            starts = fresh_starts(self._reading, self._keywords)[: 1 if text else None]
            if start := next((start for start in starts if start not in self._openings), None):
                return start
        goes_on = f"{text} {GOING_ON[any(map(topics_of, self.sentences[1:]))]}"
        may_go_on = text and not any(opening.endswith(GOING_ON) for opening in self._openings)
        return goes_on if may_go_on and count_words(text) < least else None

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
        topics: list[str] = []
        for draft in sorted(self._drafts, key=lambda draft: draft is not own):
            for previous, text in pairwise(draft.sentences):
                if (found := topics_of(text)) and _LISTS.search(found[0]):
                    topics += found[1]
                elif _LEANS_BACK.match(text) and not self._stands(previous, draft, kept):
                    continue  # after a dropped sentence, "she" would point at someone else
                elif draft is own or not self._is_enough(self._closed(kept, topics)):
                    text = self._pruned(text, kept)
                    kept += [text] if self._is_new(text, kept) and self._holds(text) else []
        kept = self._closed(kept, topics)
        # The show's name is a safer way to reach the length than one more topic.
        if opener and not self._is_enough(kept) and self._mends:
            kept[0] = placed if self.passes(placed := with_show(opener, self._reading)) else opener
        return self._fitted(kept)

    def _stands(self, text: str, draft: Draft, kept: Sequence[str]) -> bool:
        """Whether a sentence is kept, or is an opening that was at most trimmed."""
        return text in kept or (bool(text) and text == draft.sentences[0] and self.passes(text))

    def _holds(self, text: str) -> bool:
        """A generator that was taught to copy is inventing where it leaves the episode's words."""
        return self.passes(text) and (not self._is_literal or self._verifier.is_said(text))

    def _openers(self, draft: Draft) -> list[str]:
        """Its first sentence if that passes, or else the fullest form of it that does."""
        if not any(draft.sentences[:1]):
            return []
        reading, text = self._reading, without_idle_words(draft.sentences[0])
        forms = [text]
        if self._mends:
            core, gloss = split_gloss(text)
            text = core if self._is_literal and not self._verifier.is_said(gloss) else text
            plain = without_descriptors(text, list(reading.cast.named_in(text)))
            forms = [
                with_named_subject(form, reading, self._keywords)
                for bare in (text, plain, recast(text, reading))
                for form in (with_bio(bare, reading), bare)
            ]
        sound = (form for form in forms if form and self._has_subject(form) and self.passes(form))
        return sorted(sound, key=self._left_out)[:1]

    def _has_subject(self, text: str) -> bool:
        """Not names alone, nor a subject that the episode only brushes, such as a show's motto."""
        content = self._verifier.content
        if subject := subject_of(split_gloss(text)[0]):
            return bool(content(subject)) and self._prominence(subject) >= LEAST_SUBJECT
        names = " ".join(text[start:end] for _, start, end in self._reading.cast.named_in(text))
        return bool(content(text) - content(names))

    def _closed(self, kept: list[str], drafted: Sequence[str]) -> list[str]:
        """End on one list, made from those of all the drafts."""
        several = len(main_people(self._reading, " ".join(kept[:1]))) > 1
        lead = "They cover" if several and " cover" not in " ".join(kept) else "Topics include"

        def closed(topics: Sequence[str]) -> list[str]:
            return [*kept, f"{lead} {listed(topics)}."] if topics else kept

        def adds(topic: str, chosen: list[str]) -> bool:
            return self._adds(topic, [*kept, *chosen]) and self.passes(f"{lead} {topic}.")

        return closed(
            chosen_topics(drafted, self._prominence, adds, lambda t: self._is_enough(closed(t)))
        )

    def _pruned(self, text: str, kept: Sequence[str]) -> str:
        """What one person is said to explain keeps the items that are new, and borne out."""
        lead, topics = topics_of(text) or ("", [])
        sound: list[str] = []
        for topic in topics:
            if self._adds(topic, [*kept, *sound]):
                sound.append(topic)
        return text if sound == topics else f"{lead}{listed(sound)}." if sound else ""

    def _adds(self, topic: str, earlier: Sequence[str]) -> bool:
        return self._is_new(topic, earlier) and self._verifier.bears_out(topic)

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
