"""True first words for a draft, where the generator's own failed."""

from collections.abc import Sequence

from podsum.claims import listed
from podsum.people.finding import Participant
from podsum.reading import Reading

MOST_NAMED = 4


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


def barer_opening(people: str, keywords: Sequence[str]) -> str:
    """A start that goes on from `opening_words` to the episode's chief keyword."""
    if people == "This":
        people += " episode is about"
    elif not people.endswith(" discuss"):
        people += " about" if " with " in people else " discusses"
    return " ".join([people, *keywords[:1]])
