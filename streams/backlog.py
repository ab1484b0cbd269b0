"""The records that a worker holds: which one starts next, and how far it may commit. No I/O."""

import contextlib
import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pydantic import ValidationError

from streams.events import Lane, Record, Role, StagedEvent

# An upload that one role has just finished is on its way to the other, through Kafka.
HAND_OVER_S = 1.0

Partition = tuple[str, int]


@dataclass(eq=False)
class Delivery:
    record: Record
    role: Role
    state: Literal["waiting", "running", "done"] = "waiting"
    moved: threading.Event = field(default_factory=threading.Event)

    @property
    def partition(self) -> Partition:
        return self.record.position.topic, self.record.position.partition

    @cached_property
    def submitted_at(self) -> float:
        """When the episode reached Kafka, which is before a staged event for it did."""
        if self.role == "summarize":
            with contextlib.suppress(ValidationError):  # its handler will make it a dead letter
                return StagedEvent.model_validate_json(self.record.value or b"").job.ticket.sent_at
        return self.record.position.timestamp_ms / 1000


class Backlog:
    def __init__(self) -> None:
        self._queues: dict[Partition, deque[Delivery]] = {}
        self._next_offsets: dict[Partition, int] = {}
        self._upload_staged_at = float("-inf")
        self.running: set[Delivery] = set()
        self.uncommitted: dict[Partition, int] = {}

    def assign(self, partitions: Iterable[Partition]) -> None:
        """A partition that stays keeps its records, so a rebalance repeats none of its work."""
        queues = {p: self._queues.pop(p, deque()) for p in partitions}
        for partition, queue in self._queues.items():
            self._next_offsets.pop(partition, None)
            self.uncommitted.pop(partition, None)
            for delivery in queue:
                delivery.moved.set()
        self._queues = queues

    def add(self, delivery: Delivery) -> None:
        """After a rebalance, Faust reads again from the last commit."""
        partition, offset = delivery.partition, delivery.record.position.offset
        if partition in self._queues and offset >= self._next_offsets.get(partition, 0):
            self._next_offsets[partition] = offset + 1
            self._queues[partition].append(delivery)

    def take(self, role: Role, now: float) -> Delivery | None:
        """The oldest upload. Backfill waits while either role has one: they share the models."""
        held_back = self.oldest(lane="upload") or now < self._upload_staged_at + HAND_OVER_S
        lane: Lane = "upload" if held_back else "backfill"
        # One id's records run in turn. Those with no key may all be one id's.
        busy = {d.record.key for d in self.running if d.role == role}
        firsts = (
            next((d for d in queue if d.state == "waiting"), None)
            for queue in self._queues.values()
        )
        ready = [
            d
            for d in firsts
            if d and (d.role, d.record.lane) == (role, lane)
            if d.record.key not in busy
        ]
        delivery = min(ready, key=lambda d: d.record.position.order, default=None)
        if delivery:
            delivery.state = "running"
            self.running.add(delivery)
        return delivery

    def finish(self, delivery: Delivery, now: float) -> None:
        """Acknowledge. A commit never passes a record that is unfinished."""
        delivery.state = "done"
        if (delivery.role, delivery.record.lane) == ("stage", "upload"):
            self._upload_staged_at = now
        queue = self._queues.get(delivery.partition)
        while queue and queue[0].state == "done":
            self.uncommitted[delivery.partition] = queue.popleft().record.position.offset + 1

    def committed(self, offsets: dict[Partition, int]) -> None:
        self.uncommitted = {p: o for p, o in self.uncommitted.items() if offsets.get(p) != o}

    @property
    def partitions(self) -> list[Partition]:
        return list(self._queues)

    def held(self, partition: Partition) -> deque[Delivery]:
        return self._queues.get(partition) or deque()

    def first_submitted_at(self, lane: Lane) -> float | None:
        """Of the unfinished episodes. Staged events do not arrive in the order of submission."""
        held = (d for queue in self._queues.values() for d in queue if d.state != "done")
        return min((d.submitted_at for d in held if d.record.lane == lane), default=None)

    def oldest(self, lane: Lane, role: Role | None = None) -> Delivery | None:
        firsts = (queue[0] for queue in self._queues.values() if queue)
        mine = (d for d in firsts if d.record.lane == lane and role in (None, d.role))
        return min(mine, key=lambda d: d.record.position.order, default=None)
