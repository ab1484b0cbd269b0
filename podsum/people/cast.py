"""What the episode says about each person, as opposed to what it says at all."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from podsum.people.finding import Participant
from podsum.people.jobs import JOB, job_phrase
from podsum.people.names import HONORIFIC, is_name, name_words
from podsum.spoken import Sentence

REACH = 4  # sentences over which "she" or "you" still means the last person named
PRESENT = 20  # sentences after someone speaks in which they are "you", and never "she"
BIO_REACH = 60  # sentences after a person first comes up; later, "I'm a planner" is just talk

_SUPPOSING = re.compile(r"(?i)\b(if|say|imagine|suppose|like|when|whether|think),? $")
_I = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")
_YOU = re.compile(r"(?i)\byour?\b(?! know)")
_THIRD = re.compile(r"(?i)\b(?:s?he|his|her)\b")
_IS = re.compile(
    r"(?i)(?:^|^,? who|\b(?:I|s?he|you))(?:,? (?:is|am|are|works? as)|['’](?:s|m|re)),? "
    r"|^,? ?[,—-] "
)
_JOB_BEFORE = re.compile(
    rf"(?i)\b(?:by|is|with|welcome|to|have|guest),? ([^,]*\b{JOB}[^,]*?),? (?:{HONORIFIC}\.? )?$"
)
_STRANGER = re.compile(r"\b(?:to|with|by|about|met|named) [A-Z][a-z]+ [A-Z][a-z]+")
_NEXT_PERSON = re.compile(r"(?i)\b(?:and|with|by|is|to|welcome|guest|told|but|while)\b")


@dataclass(frozen=True, slots=True)
class Remark:
    """The part of a sentence that concerns one person, before and after the word for them."""

    sentence: int
    before: str
    after: str
    by_name: bool


class Cast:
    """The participants, and whoever else is named in `others`."""

    def __init__(
        self,
        participants: Sequence[Participant],
        sentences: Sequence[Sentence],
        spoken: Sequence[int],
        others: Sequence[str] = (),
    ) -> None:
        self.participants = participants
        self._sentences = sentences
        self._by_label = {label: p.name for p in participants for label in p.labels}
        self._by_word: dict[str, set[str]] = defaultdict(set)
        for person in participants:
            for spelling in (person.name, *person.labels, *(m.name for m in person.mentions)):
                self._learn(spelling, person.name)
        for name in sorted(others, key=len, reverse=True):
            if not self.knows(name):
                self._learn(name, name)
        self.remarks: dict[str, list[Remark]] = defaultdict(list)
        self._read(spoken)

    def speaker(self, sentence: int) -> str | None:
        return self._by_label.get(self._sentences[sentence].speaker or "")

    def named_in(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each person whom the text names without doubt, with where."""
        run: set[str] = set()
        start = end = 0
        for match in re.finditer(r"[^\W\d_]{2,}(?:['’](?!s\b)\w+)?", text):
            words = name_words(match[0]) if not match[0].islower() else ()
            names = self._by_word.get(words[0]) if words else None
            if not names:
                continue
            if run & names and re.fullmatch(
                r"[ -](?:[A-Z]\.? |[a-z]{2,3} )?", text[end : match.start()]
            ):
                run, end = run & names, match.end()
                continue
            if len(run) == 1:
                yield min(run), start, end
            run, (start, end) = names, match.span()
        if len(run) == 1:
            yield min(run), start, end

    def bio(self, name: str) -> tuple[str, int] | None:
        """Who the person is, in the episode's words, and the sentence that says it."""
        remarks = self.remarks[name]
        for remark in remarks[:12]:
            if remark.sentence > remarks[0].sentence + BIO_REACH or _SUPPOSING.search(
                remark.before
            ):
                continue
            openings = [remark.after[match.end() :] for match in _IS.finditer(remark.after)]
            openings += _JOB_BEFORE.findall(remark.before) if remark.by_name else []
            if phrase := next(filter(None, map(job_phrase, openings)), None):
                return phrase, remark.sentence
        return None

    def _learn(self, spelling: str, name: str) -> None:
        for word in name_words(spelling) if is_name(spelling) else ():
            self._by_word[word].add(name)

    def knows(self, name: str) -> bool:
        return all(word in self._by_word for word in name_words(name))

    def _read(self, spoken: Sequence[int]) -> None:
        listeners = self._listeners(spoken)
        subject, named_at = None, 0
        spoke_at: dict[str | None, int] = {}
        for index in spoken:
            text = self._sentences[index].text
            speaker = self.speaker(index)
            if speaker:
                spoke_at[speaker] = index
            recent = subject if index - named_at <= REACH else None
            anchors = list(self.named_in(text))
            if anchors:
                subject, named_at = anchors[-1][0], index
            # Without labels, whoever was named last is the likeliest to be answering.
            pronouns = (
                (_I, speaker or recent),
                (_YOU, listeners.get(index) or (recent if recent != speaker else None)),
                (_THIRD, recent if index - spoke_at.get(recent, -PRESENT) >= PRESENT else None),
            )
            for pattern, meant in pronouns:
                match = pattern.search(text)
                follows_name = match and any(start < match.start() for _, start, _ in anchors)
                if match and meant and not (follows_name and (pattern is not _I or not speaker)):
                    anchors.append((meant, match.start(), match.start()))
                    named_at = index if pattern is _THIRD else named_at
            self._share_out(index, sorted(anchors, key=lambda anchor: anchor[1]))
            if _STRANGER.search(text, max((end for _, _, end in anchors), default=0)):
                subject = None  # the next "he" is someone outside the cast

    def _share_out(self, index: int, anchors: Sequence[tuple[str, int, int]]) -> None:
        """Words between two people go to the first, up to the word that leads to the second."""
        text = self._sentences[index].text
        low = 0
        for at, (name, start, end) in enumerate(anchors):
            high = anchors[at + 1][1] if at + 1 < len(anchors) else len(text)
            if high < len(text) and anchors[at + 1][2] > high:
                leads = [m.start() for m in _NEXT_PERSON.finditer(text, end, high)]
                high = leads[-1] if leads else high
            self.remarks[name].append(Remark(index, text[low:start], text[end:high], end > start))
            low = high

    def _listeners(self, spoken: Sequence[int]) -> dict[int, str | None]:
        """For each sentence, who speaks next."""
        listeners: dict[int, str | None] = {}
        current = following = None
        for index in reversed(spoken):
            if self.speaker(index) != current:
                current, following = self.speaker(index), current
            listeners[index] = following
        return listeners
