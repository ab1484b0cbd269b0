"""A seeded list of records to send, and what each episode must end as.

The expected ends are written out by hand for each story, so they owe nothing to the service's code.
"""

import random
from dataclasses import dataclass, field

UPLOAD, BACKFILL = "episodes", "episodes.backfill"
POISON = [b"", b"\xff\x00", b'{"id": ', b"[1, 2]", b"[" * 5000, b'{"audio": "s3://a/b"}']


@dataclass(frozen=True)
class Send:
    """`source` is text, audio, few (too few words), missing, or a deletion: delete."""

    source: str = "text"
    revision: int | None = 1
    topic: str = UPLOAD


@dataclass(frozen=True)
class Story:
    """`winner` indexes the send whose result must be the last."""

    weight: int
    sends: tuple[Send, ...]
    winner: int
    status: str = "ready"


TOMBSTONE = Send("delete", None)
WITH_AUDIO = Story(1, (Send("audio"),), 0)
WARMING = 15  # enough to reach every worker
STORIES = [
    Story(55, (Send(),), 0),
    WITH_AUDIO,
    Story(12, (Send(topic=BACKFILL),), 0),
    Story(2, (Send("few"),), 0, "skipped"),
    Story(2, (Send("missing"),), 0, "failed"),
    Story(4, (Send(), Send(revision=2)), 1),
    Story(3, (Send(revision=2), Send()), 0),
    Story(3, (Send(revision=2, topic=BACKFILL), Send()), 0),
    Story(3, (Send(topic=BACKFILL), Send()), 1),
    Story(2, (Send(), Send(topic=BACKFILL)), 1),
    Story(4, (Send(), TOMBSTONE), 1, "deleted"),
    Story(3, (Send(topic=BACKFILL), TOMBSTONE, Send(revision=3, topic=BACKFILL)), 1, "deleted"),
    Story(3, (Send(revision=4), TOMBSTONE, Send()), 2),
    Story(2, (Send(), Send("delete", 3), Send(revision=2)), 1, "deleted"),
    Story(1, (Send(revision=3), Send("delete", 2)), 0),
]

# A short run takes the first few, so the kinds that matter most come first.
FAULTS = ["kill", "s3", "sigterm", "broker", "poison", "join", "kill", "model", "kill", "poison"]


@dataclass
class Plan:
    stories: dict[str, Story] = field(default_factory=dict)
    sends: list[tuple[str, int]] = field(default_factory=list)  # an id, and a place in its story
    faults: dict[int, list[str]] = field(default_factory=dict)  # before which send


def make_plan(rng: random.Random, episodes: int, faults: int) -> Plan:
    drawn = rng.choices(STORIES, [story.weight for story in STORIES], k=episodes)
    stories = (STORIES + drawn)[:episodes]
    rng.shuffle(stories)
    if not faults:  # a speech model that first loads late in the run would pass for a leak
        stories[:WARMING] = [WITH_AUDIO] * len(stories[:WARMING])
    plan, timed = Plan(), []
    for number, story in enumerate(stories):
        id, time = f"ep-{number}", float(number)
        plan.stories[id] = story
        for place in range(len(story.sends)):
            timed.append((time, id, place))
            time += rng.choice([0.1, 2, 10, 30])  # in the same instant, in mid-job, or after it
    plan.sends = [(id, place) for _, id, place in sorted(timed)]
    kinds = [FAULTS[number % len(FAULTS)] for number in range(faults)]
    rng.shuffle(kinds)
    for number, kind in enumerate(kinds):
        share = 0.1 + 0.9 * (number + rng.random()) / faults
        plan.faults.setdefault(int(share * len(plan.sends)), []).append(kind)
    return plan


def marker(id: str, place: int) -> str:
    """Stands in every sentence of one send's transcript, and so in any summary of it."""
    return f"plot {id.removeprefix('ep-')}{place}9"


def transcript(id: str, place: int) -> str:
    plot = marker(id, place)
    return (
        f"The river flooded {plot} twice in that year, and the older trees stood in water. "
        f"Nobody knew why the roots in {plot} had survived, when those across the road had not. "
        f"So a botanist dug a trench through {plot} and measured the clay at every step. "
        f"She thought at first that {plot} simply drained faster, but that turned out to be wrong. "
        f"The soil of {plot} held a fungus that had kept air around the roots. "
        f"Her colleagues doubted it, until the samples from {plot} were tested a second time. "
        f"Why the fungus lives only in {plot} is a question that she still cannot answer."
    )
