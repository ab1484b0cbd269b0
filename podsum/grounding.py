"""Checks a summary's sentence against the episode, and finds the words that bear it out."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from podsum.claims import (
    DOER,
    FRAMING,
    REPORTING,
    Mentions,
    asserts,
    clauses,
    descriptors,
    interviewers,
    roles_claimed,
    statements,
)
from podsum.models.encoder import Encoder
from podsum.models.library import Models
from podsum.people.cast import Cast
from podsum.people.jobs import JOB
from podsum.people.names import name_words
from podsum.reading import Reading
from podsum.selection import PROMOTION
from podsum.terms import Concordance, Terms, is_number, words_of
from podsum.vectors import Mask, Vectors

LEAST_SUPPORT = 0.4  # of a clause's words in one place, or of likeness in meaning
LEAST_OWN_SHARE = 0.85  # of how well anyone's words fit a statement, for its owner's words
LEAST_NUMBER_SHARE = 0.5  # of how well any place fits a sentence, for the places of its number
LEAST_TOPIC_SHARE = 0.8
LEAST_IN_ONE_SENTENCE = 0.85
MOST_EVIDENCE = 5
DWELLING_SENTENCES = 8

_UNNAMED_COMPANY = re.compile(
    r"\b(?:and|with) (?:(?:a|his|her|their) co-host|others|each other) (?:talk|discuss|about)"
    r"|\btalks? with (?:his|her|their|\w+['’]s) [a-z]+ about"
)
_NAMED_TWICE = re.compile(r"\b([A-Z][\w ]+)(?:,| and) \1\b|\b([A-Z]\w+ [A-Z]\w+)\b.*, \2,")
_NOT_NOW = re.compile(r"\b(?:wish I|used to (?:be|work)|no longer)\b")
_FORMER = re.compile(r"(?i)\b(?:former\w*|ex|was|once|used to|\w+ed)\b")
_SPEAKS = re.compile(r"(?:, an? [^,]+,)? (?:also )?(?:says|said|argues|explains|describes|warns)")


@dataclass(frozen=True, slots=True)
class Verdict:
    """`fault` is None for a sentence that passes. `evidence` indexes the transcript."""

    fault: str | None
    evidence: tuple[int, ...]


class Verifier:
    def __init__(self, reading: Reading, encoder: Encoder) -> None:
        staged = reading.staged
        self._reading, self._encoder = reading, encoder
        self._english = staged.language == "en"
        self._terms = Terms(staged.language)
        self._reporting = set(self._terms(REPORTING)) if self._english else set()
        self._framing = set(self._terms(FRAMING))
        self._people = {person.name: person for person in reading.cast.participants}
        self._cast = reading.cast
        self._others: set[str] = set()
        self._metadata = f"{staged.episode.show or ''}. {staged.episode.title or ''}"
        labels = [label for person in self._people.values() for label in person.labels]
        self._stated = set(self._terms(" ".join([self._metadata, *self._people, *labels])))
        texts = {
            index: " ".join(dict.fromkeys([staged.sentences[index].text, reading.respelled(index)]))
            for index in reading.spoken
        }
        self._concordance = Concordance(texts, len(staged.sentences), self._terms)
        self._spoken = np.isin(np.arange(len(staged.sentences)), reading.spoken)

    def meet(self, names: Collection[str]) -> None:
        """Learn of the people whom a draft names, whether or not they take part."""
        if strangers := {name for name in names if not self._cast.knows(name)}:
            self._others |= strangers
            reading, others = self._reading, sorted(self._others)
            self._cast = Cast(
                reading.cast.participants, reading.staged.sentences, reading.spoken, others
            )

    def check(self, text: str) -> Verdict:
        mentions = list(self._cast.named_in(text))
        bare = _without(text, mentions)
        parts = [p for p in (clauses(bare) if self._english else [bare]) if self.content(p)]
        found = [self._support(*p) for p in zip(parts, self._encoder.embed(parts), strict=True)]
        evidence = [index for _, indices in found for index in indices]
        for name, _, _ in mentions:
            evidence += self._reading.introduction(name)[-1:] if name in self._people else []
        # A clause of one word is often only a label for a topic, so it fails only with the rest.
        weak = [part for part, f in zip(parts, found, strict=True) if f[0] < LEAST_SUPPORT]
        unsupported = not evidence or len(self.content(" ".join(weak))) > (len(parts) > 1)
        faults = [
            *(["promotes something"] if PROMOTION.search(text) else []),
            *self._name_faults(text, mentions),
            *self._number_faults(bare),
            *(fault for part in parts for fault in self._borrowed_number_faults(part)),
            *(self._person_faults(text, mentions) if self._english else []),
            *(["says what the episode does not"] if unsupported else []),
        ]
        evidence = evidence or [int(np.argmax(self._likeness(self._encoder.embed([text])[0])))]
        return Verdict(next(iter(faults), None), tuple(dict.fromkeys(evidence))[:MOST_EVIDENCE])

    def bears_out(self, topic: str) -> bool:
        """The stricter test for one of several topics, which a summary can do without.

        A small model's inventions are mostly true words from two places, joined. So nearly all
        of the words must be said together, and most of an assertion's in one sentence.
        """
        terms = self.content(topic) - self._framing
        if max(Counter(self._terms(topic)).values(), default=0) > 1 and len(terms) < 3:
            return False  # "the grace of grace"
        near, within = (self._concordance.coverage(terms, reach=reach) for reach in (1, 0))
        together = (near >= LEAST_TOPIC_SHARE) & (within >= LEAST_IN_ONE_SENTENCE * asserts(topic))
        return bool(together.any())

    def is_said(self, statement: str) -> bool:
        """The stricter test for a statement: it and each clause are said in one place."""
        bare = _without(statement, list(self._cast.named_in(statement)))
        spare = self._stated | self._framing
        return all(
            self._concordance.coverage(terms, reach=1).max() >= LEAST_TOPIC_SHARE
            for part in (bare, *clauses(bare))
            if (terms := self.content(part) - spare)
        )

    def prominence(self, topic: str) -> float:
        """How much the episode is about it: by its nearest few sentences, its returns, the title.

        A passing remark has one near sentence, and is said once.
        """
        few = min(DWELLING_SENTENCES, 1 + len(self._reading.spoken) // 40)
        title = self._reading.staged.episode.title
        embedding, titled = self._encoder.embed([topic, title or ""])
        terms = self.content(topic) - self._framing
        returns = (self._concordance.coverage(terms, reach=1) >= LEAST_TOPIC_SHARE).sum() / 3
        dwelling = np.sort(self._likeness(embedding))[-few:].mean()
        in_title = embedding @ titled if title else dwelling
        return float(dwelling + 0.06 * min(np.log1p(returns), 2) + 0.15 * in_title)

    def content(self, text: str) -> set[str]:
        return set(self._terms(text)) - self._reporting

    def _likeness(self, embedding: Vectors) -> Vectors:
        return np.where(self._spoken, self._reading.embeddings @ embedding, np.float32(-1))

    def _support(self, clause: str, embedding: Vectors) -> tuple[float, list[int]]:
        """How well the best place bears a clause out, by its words or its sense, and where."""
        coverage, terms = self._concordance.coverage, self.content(clause)
        likeness = self._likeness(embedding)
        best = int(np.argmax(coverage(terms) + coverage(terms, reach=0) + 2 * likeness))
        left = {term for term in terms if best not in self._concordance.places(term)}
        near = np.abs(np.arange(len(likeness)) - best) <= 2
        more = coverage(left, near, reach=0) * len(left)
        by_words = coverage(terms - self._stated).max() if terms - self._stated else 1.0
        evidence = [best, *([int(more.argmax())] if more.max() > 1.5 else [])]
        return float(max(by_words, likeness.max())), evidence

    def _name_faults(self, text: str, mentions: Mentions) -> Iterator[str]:
        for at, word in enumerate(words_of(text)):
            is_name = word != word.lower() and (at > 0 or not word.istitle())
            terms = set(self._terms(word)) - self._stated
            if is_name and not all(map(self._concordance.places, terms)):
                yield f"names {word}, which the episode does not"
        for (_, start, end), (_, next_start, next_end) in pairwise(mentions):
            if text[end:next_start] == " ":  # one person's first name and another's last
                yield f"names {text[start:next_end]}, whom the episode does not"
        for name, start, end in mentions:
            written = text[start:end]
            if name in self._people and set(name_words(written)) <= set(name_words(name)):
                continue
            places = [self._concordance.places(term) for term in self._terms(written)]
            if places and not set.intersection(*places) and written not in self._metadata:
                yield f"names {written}, whom the episode does not"

    def _number_faults(self, text: str) -> Iterator[str]:
        """A number must be said where the words around it in the sentence are said."""
        terms = [term for term in self._terms(text) if term not in self._reporting]
        for at, number in enumerate(terms):
            if not is_number(number) or number in self._stated:
                continue
            places = sorted(self._concordance.places(number))
            fits = (
                self._concordance.coverage(set(company) - {number}, reach=reach)
                for reach, company in ((1, terms[max(at - 1, 0) : at + 2]), (4, terms))
            )
            if not places or all(f[places].max() < LEAST_NUMBER_SHARE * f.max() for f in fits):
                yield f"gives the number {number}, which the episode does not give for that"

    def _borrowed_number_faults(self, clause: str) -> Iterator[str]:
        """A clause that is plainly one sentence's must not take its number from another."""
        terms = self.content(clause)
        numbers = set(filter(is_number, terms))
        fit, near = (self._concordance.coverage(terms - numbers, reach=r) for r in (0, 1))
        for number in sorted(numbers - self._stated):
            own = near[sorted(self._concordance.places(number))].max(initial=0)
            if len(terms - numbers) > 3 and fit.max() > 0.5 and own < fit.max() / 3:
                yield f"gives the number {number}, which the episode gives for something else"

    def _person_faults(self, text: str, mentions: Mentions) -> Iterator[str]:
        roles = list(roles_claimed(text, mentions))
        hosts = {person.name for person in self._people.values() if person.role == "host"}
        if not hosts.issuperset(interviewers(text, mentions)):
            yield "makes a host of someone who may be a guest"
        if _UNNAMED_COMPANY.search(text):
            yield "adds people whom nobody introduced"
        if len({name for name, _ in roles}) < len(roles) or _NAMED_TWICE.search(text):
            yield "has someone talk with themselves"
        for name, role in roles:
            if name not in self._people:
                yield f"has {name} take part, who is only talked about"
            elif role and self._people[name].role not in (role, "speaker"):
                yield f"makes {name} a {role}"
        # The tagger takes many a product for a person, but seldom with a surname, job or voice.
        mentions = [
            (name, start, end)
            for name, start, end in mentions
            if name in self._people
            or " " in name
            or _SPEAKS.match(text, end)
            or re.search(rf"\b{JOB}(?<!s) $", text[:start])
        ]
        for name, descriptor in descriptors(text, mentions):
            if not all(self._describes(name, part) for part in descriptor.split(" and ")):
                yield f"calls {name} '{descriptor}', which the episode does not"
        for name, statement in statements(text, mentions):
            if not self._is_theirs(name, statement):
                yield f"gives {name} what someone else said or did"

    def _describes(self, name: str, descriptor: str) -> bool:
        """Every job word and name, and most of the rest, is said of this person in one place."""
        head = re.split(
            r" (?:of|at|for|from|in|on|with|who|that|\w+ing (?:in|on|at)) ", descriptor
        )[0]
        jobs = re.findall(rf"(?i)\b{JOB}", descriptor) + re.findall(rf"(?i)\b{DOER}$", head)
        places = set(self._terms(" ".join(re.findall(r"(?<= )[A-Z]\w+", descriptor))))
        needed, terms = set(self._terms(" ".join(jobs))), self.content(descriptor)
        bio = self._reading.cast.bio(name)
        if bio and set(self._terms(descriptor)) <= set(self._terms(bio[0])):
            return True
        remarks = [
            remark
            for remark in self._cast.remarks[name]
            if _FORMER.search(descriptor) or not _NOT_NOW.search(remark.before + remark.after)
        ]
        said = [set(self._terms(f"{remark.before} {remark.after}")) for remark in remarks]
        in_title = any(named == name for named, _, _ in self._cast.named_in(self._metadata))
        for anchor in [remark.sentence for remark in remarks] or [0]:
            heard = (self._stated if in_title else set()).union(
                *(s for r, s in zip(remarks, said, strict=True) if abs(r.sentence - anchor) <= 3)
            )
            known = heard | self._stated
            if needed <= heard and places <= known and len(terms & known) >= 0.6 * len(terms):
                return True
        return False

    def _is_theirs(self, name: str, statement: str) -> bool:
        """Whether the person's own words, or words about them, fit as well as anyone else's."""
        parts = [part for part in clauses(statement) if len(self.content(part)) > 1]
        own = self._own(name)
        theirs = anyones = 0.0
        for part, embedding in zip(parts, self._encoder.embed(parts), strict=True):
            terms, likeness = self.content(part), self._likeness(embedding)
            fits = [
                float(np.max((self._concordance.coverage(terms, among) + likeness) * among))
                for among in (own, self._spoken & ~own)
            ]
            theirs, anyones = theirs + len(terms) * fits[0], anyones + len(terms) * max(fits)
        return theirs >= LEAST_OWN_SHARE * anyones

    def _own(self, name: str) -> Mask:
        """Where a person speaks or is spoken of."""
        own = np.zeros(len(self._spoken), bool)
        person = self._people.get(name)
        for remark in self._cast.remarks[name]:
            reach = 0 if person and person.labels else 1 if person else 2
            own[max(remark.sentence - reach, 0) : remark.sentence + reach + 1] = True
        if person and (person.labels or self._does_the_talking(name)):
            voice = name if person.labels else None
            own[[at for at in self._reading.spoken if self._cast.speaker(at) == voice]] = True
        return own & self._spoken

    def _does_the_talking(self, name: str) -> bool:
        """Words without a speaker are given only to a lone speaker, or to the one guest."""
        unheard = [person for person in self._people.values() if not person.labels]
        guests = [person for person in unheard if person.role == "guest"]
        return [person.name for person in guests or unheard] == [name]


def people_named(texts: Sequence[str], models: Models) -> set[str]:
    tagged = zip(texts, models.names().people_in(texts), strict=True)
    return {text[start:end] for text, names in tagged for start, end in names}


def _without(text: str, mentions: Mentions) -> str:
    for _, start, end in reversed(mentions):
        text = text[:start] + "," + text[end:]
    return text
