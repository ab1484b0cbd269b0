"""Runs each role's handler on the backlog, in threads, and commits what has finished."""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from streams.backlog import HAND_OVER_S, Backlog, Delivery, Partition
from streams.events import LANES, Record, Role
from streams.metrics import IN_FLIGHT
from streams.outages import Abandoned
from streams.turns import deferred_by

if TYPE_CHECKING:
    from streams.app import Consumer

log = logging.getLogger(__name__)

HELD_PER_PARTITION = 32
TICK_S = 0.25

Handler = Callable[[Record, threading.Event], None]


@dataclass(frozen=True, slots=True)
class Crew:
    """A role's handler, and how many of its jobs may be in flight in each lane."""

    handler: Handler
    slots: int


class Dispatcher:
    """Everything here runs on the event loop, except the handlers."""

    def __init__(self, consumer: "Consumer", crews: Mapping[Role, Crew]) -> None:
        self._consumer = consumer
        self._crews = crews
        self._threads = ThreadPoolExecutor(len(LANES) * sum(c.slots for c in crews.values()), "job")
        self._deferrals: dict[Delivery, threading.Event] = {}
        self._upload_staging_at = float("-inf")
        self._changed = asyncio.Event()
        self.backlog = Backlog()
        self.draining = False
        self.failure: BaseException | None = None
        for role in crews:
            IN_FLIGHT.labels(role)

    def assign(self, partitions: Iterable[Partition]) -> None:
        self.backlog.assign(partitions)
        log.info("assigned %s partitions", len(self.backlog.partitions))

    def receive(self, delivery: Delivery) -> None:
        self.backlog.add(delivery)
        self._throttle(delivery.partition)
        self._changed.set()

    async def run(self) -> None:
        await asyncio.gather(self._start_jobs(), self._commit_often())

    async def commit(self) -> None:
        offsets = dict(self.backlog.uncommitted)
        if offsets and await self._consumer.commit_offsets(offsets):
            self.backlog.committed(offsets)

    async def _start_jobs(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), TICK_S)
            self._changed.clear()
            if not (self.draining or self._consumer.app.rebalancing):
                for role in self._crews:
                    self._fill(role)
            self._defer_backfill()

    async def _commit_often(self) -> None:
        while True:
            await asyncio.sleep(TICK_S)
            if not self._consumer.app.rebalancing:
                await self.commit()

    def _fill(self, role: Role) -> None:
        lane = "upload" if self.backlog.oldest(lane="upload") else "backfill"
        in_flight = sum((d.role, d.record.lane) == (role, lane) for d in self.backlog.running)
        for _ in range(self._crews[role].slots - in_flight):
            if delivery := self.backlog.take(role, time.monotonic()):
                self._start(delivery)

    def _defer_backfill(self) -> None:
        """A backfill job that has fetched its files leaves the models to the uploads.

        But not if an upload has its key, and so cannot start until that job has ended.
        """
        backlog, now = self.backlog, time.monotonic()
        held = (d for partition in backlog.partitions for d in backlog.held(partition))
        uploads = {(d.role, d.record.key) for d in held if d.record.lane == "upload"}
        if backlog.oldest(lane="upload", role="stage"):
            self._upload_staging_at = now
        urgent = not self.draining and (uploads or now < self._upload_staging_at + HAND_OVER_S)
        for job, deferred in self._deferrals.items():
            if urgent and job.record.lane != "upload" and (job.role, job.record.key) not in uploads:
                deferred.set()
            else:
                deferred.clear()

    def _start(self, delivery: Delivery) -> None:
        IN_FLIGHT.labels(delivery.role).inc()
        deferred = self._deferrals[delivery] = threading.Event()

        def handle() -> None:
            with deferred_by(deferred):
                self._crews[delivery.role].handler(delivery.record, delivery.moved)

        job = asyncio.get_running_loop().run_in_executor(self._threads, handle)
        job.add_done_callback(lambda done: self._end(delivery, done.exception()))

    def _end(self, delivery: Delivery, error: BaseException | None) -> None:
        IN_FLIGHT.labels(delivery.role).dec()
        self.backlog.running.discard(delivery)
        del self._deferrals[delivery]
        if error is None:
            self.backlog.finish(delivery, time.monotonic())
            self._throttle(delivery.partition)
        elif not isinstance(error, Abandoned):
            self.failure, self.draining = error, True
        self._changed.set()

    def _throttle(self, partition: Partition) -> None:
        if partition in self.backlog.partitions:
            self._consumer.hold(partition, len(self.backlog.held(partition)) >= HELD_PER_PARTITION)
