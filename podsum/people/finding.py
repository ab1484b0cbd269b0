"""Who takes part in an episode: from its speaker labels, introductions, title and metadata."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from podsum.episode import Episode
from podsum.people.introductions import CUE, Mention, mentions_in
from podsum.people.names import initials, is_name, likeness, name_words, plain_name
from podsum.result import Role
from podsum.spoken import Sentence

Tagger = Callable[[Sequence[str]], list[list[tuple[int, int]]]]

OPENING_WORDS = 1000
END_WORDS = 150
FIRST_SENTENCES = 20
MOST_TAGGED = 48
MOST_PEOPLE = 12
LEAST_SHARE = 0.02  # a label with less of the talk is a clip or a jingle, unless it is introduced

_LATE_CUE = re.compile(r"(?i)\b(join(ed|ing|s) (me|us|now|by)|(my|our) (next )?guest|my name is)\b")
_OPENS_SHOW = re.compile(
    r"(?i)\b(welcome (back |everyone,? )?to|you['’]re listening to|(I['’]m|I am) your (co-?)?host"
    r"|(my|our) (\w+ )?guests?|joined (\w+ ){0,3}by|joining (me|us))\b"
)
_THANKS_HOST = re.compile(r"(?i)\b(for (having|inviting) (me|us)|(to be|for being invited) here)\b")
_AS_A_THING = re.compile(r"\b(?:in|using|use|uses) ([A-Z]\w+)\b(?!['’])")
_BILLED = re.compile(r"(?i)(\b(with|w/|ft\.?|feat\.?|featuring|guest:?|interview:?) |\()$")


@dataclass(slots=True)
class Participant:
    """`labels` are their speaker labels, and `mentions` the introductions that name them."""

    name: str
    role: Role = "speaker"
    labels: set[str] = field(default_factory=set)
    mentions: list[Mention] = field(default_factory=list)
    in_title: bool = False

    def ways(self) -> set[str]:
        return {mention.way for mention in self.mentions}


def find_participants(
    episode: Episode, sentences: Sequence[Sentence], spoken: Sequence[int], tag: Tagger | None
) -> list[Participant]:
    """`spoken` indexes the sentences outside adverts. Without `tag`, introductions are not read."""
    said = Counter[str]()
    for index in spoken:
        said[sentences[index].speaker or ""] += sentences[index].words
    mentions, titled = _read_names(episode.title or "", sentences, spoken, tag) if tag else ([], {})

    people = [
        Participant(plain_name(name)) for name in dict.fromkeys(episode.people) if name.strip()
    ]
    listed = len(people)
    for label, _ in said.most_common(4 * MOST_PEOPLE):
        if is_name(label):
            person = _match(label, [p for p in people if _may_add_label(p, label)])
            (person or _add(people, plain_name(label))).labels.add(label)

    # Where every voice has a name, someone without a label is only being talked about.
    unnamed = sum(words for label, words in said.items() if not is_name(label))
    if unnamed > 0.1 * said.total():
        text = " ".join(sentences[index].text for index in spoken)
        for name in _unlabelled(
            mentions, titled, episode.show or "", text, spoken[:FIRST_SENTENCES]
        ):
            if not any(likeness(name, person.name) for person in people):
                _add(people, name)
    for mention in mentions:
        if person := _match(mention.name, people):
            person.mentions.append(mention)
    for name in titled:
        if person := _match(name, people):
            person.in_title = True

    for person in people[listed:]:
        person.name = _best_spelling(person, [n for n in titled if _match(n, people) is person])
    people = _without_doubles(people, listed)
    _label_by_introduction(people, sentences)
    people = [
        person
        for at, person in enumerate(people)
        if at < listed
        or not person.labels
        or person.ways() - {"mentioned", "addressed"}
        or sum(said[label] for label in person.labels) >= LEAST_SHARE * said.total()
    ][:MOST_PEOPLE]
    _give_roles(people, [sentences[index] for index in spoken])
    return sorted(people, key=lambda person: ("host", "speaker", "guest").index(person.role))


def _read_names(
    title: str, sentences: Sequence[Sentence], spoken: Sequence[int], tag: Tagger
) -> tuple[list[Mention], dict[str, bool]]:
    """The names in introductions, and those of the title with whether it bills them as guests."""
    before = dict(
        zip(spoken, accumulate((sentences[i].words for i in spoken), initial=0), strict=False)
    )
    total = sum(sentences[index].words for index in spoken)
    first_names = set(re.findall(r"\b[A-Z][a-z]+", title))

    common = {word for index in spoken for word in re.findall(r"\b[a-z]+", sentences[index].text)}

    def urgency(index: int) -> int:
        text = sentences[index].text
        if not re.search(r"\w.*\b[A-Z][a-z]|^[A-Z]\w+,", text):
            return 0
        if before[index] < OPENING_WORDS or total - before[index] < END_WORDS:
            if CUE.search(text) or min(before[index], total - before[index]) < END_WORDS:
                return 3
        elif _LATE_CUE.search(text):
            return 2
        called = re.findall(r"(?:^|, )([A-Z][a-z]+)[,.?!]", text)
        early = before[index] < OPENING_WORDS
        return any(name in first_names or (early and name.lower() not in common) for name in called)

    chosen = sorted(sorted(filter(urgency, spoken), key=urgency, reverse=True)[:MOST_TAGGED])
    in_title, *found = tag([title, *(sentences[index].text for index in chosen)])
    mentions = [
        mention
        for index, names in zip(chosen, found, strict=True)
        for mention in mentions_in(
            sentences[index].text,
            index,
            names,
            at_an_end=min(before[index], total - before[index]) < END_WORDS,
        )
    ]
    return mentions, {title[a:b]: bool(_BILLED.search(title[:a])) for a, b in in_title}


def _unlabelled(
    mentions: Sequence[Mention],
    titled: Mapping[str, bool],
    show: str,
    text: str,
    start: Sequence[int],
) -> Iterator[str]:
    """The names that are introduced, billed in the title or spoken to, the fullest first."""
    things = {word.lower() for word in _AS_A_THING.findall(text)} | set(name_words(show))
    names = dict.fromkeys([*titled, *(mention.name for mention in mentions)])
    for name in sorted(filter(is_name, names), key=lambda name: -len(name_words(name))):
        own = {mention.way for mention in mentions if mention.name == name}
        heard = [mention.way for mention in mentions if likeness(mention.name, name)]
        # The tagger takes some products for people: "welcome to Haskell", "hello, Nix".
        if len(words := name_words(name)) == 1 and words[0] in things and "self" not in own:
            continue
        # Later on, a greeting or a "we have Ada" is as often for a listener who wrote in.
        at_once = any(
            m.name == name and m.way == "company" and m.sentence in start for m in mentions
        )
        introduced = own & {"self", "host", "guest"} or at_once or (words[1:] and "company" in own)
        spoken_to = name in titled and heard.count("addressed") > 1
        if introduced or spoken_to or (titled.get(name) and heard):
            yield name


def _add(people: list[Participant], name: str) -> Participant:
    people.append(Participant(name))
    return people[-1]


def _may_add_label(person: Participant, label: str) -> bool:
    """Two labels are two people, however alike, unless one is part of the other."""
    words = set(name_words(label))
    return all(words <= (had := set(name_words(own))) or had <= words for own in person.labels)


def _match(name: str, people: Iterable[Participant]) -> Participant | None:
    """The one person whom `name` fits best. A first name that two people share fits nobody."""
    fits = sorted(((likeness(name, p.name), p) for p in people), key=lambda fit: -fit[0])
    if not fits or not fits[0][0] or (len(fits) > 1 and fits[0][0] == fits[1][0]):
        return None
    return fits[0][1]


def _best_spelling(person: Participant, in_title: Sequence[str]) -> str:
    """The fullest name: typed in the title, else typed as a label, else as it was heard."""
    introduced = [m.name for m in person.mentions if m.way != "mentioned"]
    # "I'm Dan" and a passing "Dan Brown" are two people; "Hi Dan" after it may well be one.
    passing = [] if person.labels or "self" in person.ways() else [m.name for m in person.mentions]
    labels = [plain_name(label) for label in sorted(person.labels)]
    # The tagger takes the "Ada Day" of a title for the Ada Byron of a label.
    titled = [name for name in in_title if all(likeness(name, label) for label in labels)]
    spellings = [*titled, person.name, *labels, *introduced, *passing]
    return next((name for name in spellings if len(name_words(name)) > 1), spellings[0])


def _without_doubles(people: Sequence[Participant], listed: int) -> list[Participant]:
    """Two ways to mishear a first name show as one person only once the surname is known."""
    kept = list(people[:listed])
    for person in people[listed:]:
        if not person.labels and (same := _match(person.name, kept)):
            same.mentions += person.mentions
        else:
            kept.append(person)
    return kept


def _label_by_introduction(people: Sequence[Participant], sentences: Sequence[Sentence]) -> None:
    """Give "Speaker 2" or "AB" to the one person who has introduced themselves under it."""
    every_label = {sentence.speaker for sentence in sentences}
    claims: dict[str, list[Participant]] = {}
    for person in people:
        labels = {sentences[m.sentence].speaker for m in person.mentions if m.way == "self"}
        for label in labels | (every_label & {initials(person.name)}):
            if label and not is_name(label):
                claims.setdefault(label, []).append(person)
    for label, claimants in claims.items():
        if len(claimants) == 1 and not claimants[0].labels:
            claimants[0].labels.add(label)


def _give_roles(people: Sequence[Participant], spoken: Sequence[Sentence]) -> None:
    words = accumulate(sentence.words for sentence in spoken)
    opening = [s for s, count in zip(spoken, words, strict=True) if count < OPENING_WORDS / 2]
    for person in people:
        ways = person.ways()
        own = " ".join(s.text for s in opening if s.speaker in person.labels)
        if "host" in ways:
            person.role = "host"
        elif person.in_title and not (len(people) == 1 and "self" in ways):
            person.role = "guest"
        elif _OPENS_SHOW.search(own):
            person.role = "host"
        elif "guest" in ways or ("company" in ways and _THANKS_HOST.search(own)):
            person.role = "guest"
    rest = [person for person in people if person.role == "speaker"]
    has_guest = any(person.role == "guest" for person in people)
    if len(rest) == 1 and not any(person.role == "host" for person in people):
        only = rest[0]
        if "self" in only.ways() or (only.labels and has_guest and len(people) > 1):
            only.role = "host"
