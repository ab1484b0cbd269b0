"""What travels on the topics, besides an Episode and a Result."""

import hashlib
import json
from dataclasses import dataclass
from typing import Literal, Self, get_args
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field

from podsum.episode import Episode
from podsum.fetching import redact
from podsum.manifest import SOURCES

Role = Literal["stage", "summarize"]
Lane = Literal["upload", "backfill"]
Cause = Literal[
    "malformed_event",
    "bad_episode",
    "bad_audio",
    "bad_transcript",
    "bad_frames",
    "source_unreachable",
    "attempts_exhausted",
    "internal_error",
]

ROLES: tuple[Role, ...] = get_args(Role)
LANES: tuple[Lane, ...] = get_args(Lane)
REPLAY_HEADER = "podsum-replay-of"


def digest(*parts: object) -> str:
    """A hash of JSON values. Event ids and stored keys are made of it, so it must never change."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Position(Frozen):
    """Where and when a record was written to Kafka."""

    timestamp_ms: int
    topic: str
    partition: int
    offset: int

    @property
    def order(self) -> tuple[int, str, int, int]:
        return (self.timestamp_ms, self.topic, self.partition, self.offset)


@dataclass(frozen=True, slots=True)
class Record:
    """A Kafka record as it came."""

    position: Position
    lane: Lane
    key: bytes | None
    value: bytes | None
    replay_of: bytes | None = None


class Ticket(Frozen):
    """One record's claim to be the current state of an episode."""

    id: str
    revision: int
    lane: Lane
    position: Position = Field(description="Of the record; for a replay, of the original.")
    replay: Position | None = Field(default=None, description="Of the record that resent it.")
    term: int = Field(
        default=0,
        description="Tombstones applied before it won. One wipes the ranking, so a record that"
        " lost may win after all when it is delivered again, and is then a new ticket.",
    )

    @property
    def rank(self) -> tuple[int, tuple[int, str, int, int], tuple[int | str, ...]]:
        return (self.revision, self.position.order, self.replay.order if self.replay else ())

    @property
    def sent_at(self) -> float:
        """In Unix seconds. A replay starts the clock again."""
        return (self.replay or self.position).timestamp_ms / 1000

    @property
    def token(self) -> str:
        """Names the folders that this ticket's jobs write to."""
        return digest(self.rank, self.term)[:16]


class Deletion(Frozen):
    """Purges an episode. A tombstone, with the id as its key, is a deletion with no revision."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(min_length=1)
    deleted: Literal[True]
    revision: int | None = Field(default=None, ge=0, description="Left out: beats all before it.")


class Job(Frozen):
    """An episode as it may be shown and passed on: its URLs have no passwords or queries."""

    ticket: Ticket
    episode: Episode | None = Field(description="Null where the event was not a valid episode.")
    redacted: bool = Field(default=False, description="Whether a URL was shortened.")

    @classmethod
    def of(cls, ticket: Ticket, episode: Episode | None) -> Self:
        if episode is None:
            return cls(ticket=ticket, episode=None)
        urls = {field: redact(url) for field in SOURCES if (url := getattr(episode, field))}
        shown = episode.model_copy(update=urls)
        return cls(ticket=ticket, episode=shown, redacted=shown != episode)


class StagedEvent(Frozen):
    """Hands an episode from the stage role to the summarize role."""

    schema_version: Literal[1] = 1
    job: Job
    recipe: str
    inputs: str = Field(description="A hash of the sources' bytes and the episode's details.")
    staged_key: str
    audio_key: str | None = Field(description="A copy of the very bytes that were staged.")


class DeadLetter(Frozen):
    """A record that gave no summary, and why. It never holds the record's raw value."""

    schema_version: Literal[1] = 1
    id: str | None = Field(description="Null where the record names no episode.")
    role: Role
    cause: Cause
    reason: str
    origin: Position
    job: Job | None = None


@dataclass(frozen=True, slots=True)
class Topics:
    prefix: str

    def inbox(self, role: Role, lane: Lane) -> str:
        name = f"{self.prefix}.{'episodes' if role == 'stage' else 'staged'}"
        return name if lane == "upload" else f"{name}.backfill"

    @property
    def summaries(self) -> str:
        return f"{self.prefix}.summaries"

    @property
    def dead_letters(self) -> str:
        return f"{self.prefix}.dead-letters"

    @property
    def inboxes(self) -> list[str]:
        return [self.inbox(role, lane) for role in ROLES for lane in LANES]


def cloud_event(kind: str, event_id: str, subject: str | None) -> dict[str, str]:
    """Headers for the binary mode of the CloudEvents Kafka binding."""
    return {
        "ce_specversion": "1.0",
        "ce_id": event_id,
        "ce_source": "/podsum",
        "ce_type": f"podsum.{kind}",
        "content-type": "application/json",
        # An attribute may hold no control character, and an id may.
        **({"ce_subject": quote(subject)} if subject else {}),
    }
