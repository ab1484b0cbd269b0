"""A summary's first sentence, where the generator's own claims too much or says too little."""

import re
from collections.abc import Sequence

from podsum.claims import listed, subject_of
from podsum.people.finding import Participant
from podsum.reading import Reading

MOST_NAMED = 4
LONGEST_SHOW_WORDS = 6
BIO_WORDS = range(3, 13)

_SOMEONE = re.compile(r"\b(?:s?he|his|her|him)\b")
_SOMETHING = re.compile(
    r"\b[Tt]he (?:company|project|product|technology|tool|app|startup|platform|book)\b"
)


def main_people(reading: Reading, draft: str = "") -> list[Participant]:
    """Those whom a summary must name, and any others of the cast in a draft. Never a crowd."""
    drafted = {name for name, _, _ in reading.cast.named_in(draft)}
    sure = [
        person
        for person in reading.cast.participants
        if person.labels
        or person.role != "speaker"
        or person.name in (*reading.staged.episode.people, *drafted)
        or (" " in person.name and "company" in person.ways())
    ]
    return sure if len(sure) <= MOST_NAMED else []


def talking_about(people: Sequence[Participant]) -> str:
    """True words up to a conversation's subject. Empty where they would name under two people."""
    guests = [person.name for person in people if person.role == "guest"]
    others = [person.name for person in people if person.role != "guest"]
    # "A and B talk with C" makes hosts of both, which the checks allow only where it is known.
    if guests and (len(others) < 2 or all(person.role != "speaker" for person in people)):
        hosts = f"{listed(others) or 'The host'} talk{'s' * (len(others) < 2)}"
        return f"{hosts} with {listed(guests)} about"
    return f"{listed(others + guests)} discuss" if others[1:] else ""


def fresh_starts(reading: Reading, keywords: Sequence[str]) -> list[str]:
    """How other drafts may begin. Each leaves the generator less room to err than the last."""
    people = main_people(reading)
    if talk := talking_about(people):
        return [talk, " ".join([talk, *keywords[:1]])]
    if people:
        return [people[0].name, f"{people[0].name} discusses"]
    return ["This", "This episode is about"]


def recast(draft: str, reading: Reading) -> str:
    """A draft's subject, as what the real participants discuss. Empty if it needs others."""
    people, subject = main_people(reading, draft), subject_of(draft)
    talk, guests = talking_about(people), [person for person in people if person.role == "guest"]
    is_clear = (len(guests) == 1 or not _SOMEONE.search(subject)) and not subject.startswith("its ")
    return f"{talk} {subject}." if talk and subject and is_clear else ""


def with_bio(text: str, reading: Reading) -> str:
    """Say who is talked with, in the words of their introduction."""
    for person in reading.cast.participants:
        bio, bare = reading.cast.bio(person.name), f" with {person.name} about "
        if bio and len(bio[0].split()) in BIO_WORDS:
            text = text.replace(bare, f" with {person.name}, {bio[0]}, about ")
    return text


def with_show(text: str, reading: Reading) -> str:
    """Name the show before an opening that begins with its people."""
    show = " ".join((reading.staged.episode.show or "").split())
    begins_with_name = any(start == 0 for _, start, _ in reading.cast.named_in(text))
    fits = begins_with_name and show not in text and len(show.split()) <= LONGEST_SHOW_WORDS
    return f"In this episode of {show}, {text}" if fits else text


def with_named_subject(text: str, reading: Reading, keywords: Sequence[str]) -> str:
    """Name "the company" that nothing before it introduces. Empty if the title does not help."""
    vague = _SOMETHING.search(text)
    if not vague or re.match(r" (?:[A-Z]|for |that |of |called )|,", text[vague.end() :]):
        return text
    if re.search(r", .*\b(?:of|at|from) ", text[: vague.start()]):  # "the founder of Kew"
        return text
    title = reading.staged.episode.title or ""
    names = [word for word in keywords if not word.islower() and word in title]
    return text[: vague.start()] + names[0] + text[vague.end() :] if len(names) == 1 else ""
