"""Gathers the summarize role's jobs into batches. Each job keeps its own thread and record.

A batch is an episode's first try, and costs it no attempt. If the batch fails in any way, nobody
knows whose fault that was, so each member goes on alone, where attempts are counted.
"""

import contextlib
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from podsum.batching import EPISODE_TOKENS, fits, is_full, tokens_of
from podsum.errors import PodsumError, Unavailable
from podsum.recipe import Recipe
from podsum.result import Result
from podsum.staged import Staged
from streams.calls import Batch, Summarize
from streams.events import Lane, Ticket
from streams.handling import Workshop
from streams.metrics import BATCH_SIZE, RETRIES
from streams.model_process import Crashed
from streams.outages import Abandoned

log = logging.getLogger(__name__)

MARK = "batched"


class _Taken(Exception):
    """Another job has taken this one into its batch."""


@dataclass(frozen=True, slots=True, eq=False)
class _Member:
    call: Summarize
    kind: tuple[Lane, Recipe]
    tokens: int
    answer: Future[Result | None] = field(default_factory=Future)


class Batches:
    def __init__(self, shop: Workshop, budget: int) -> None:
        self._shop = shop
        self._budget = budget
        self._changed = threading.Condition()
        self._waiting: list[_Member] = []

    @property
    def slots(self) -> int:
        """Enough jobs for one batch to gather while another runs."""
        companions = max(self._budget // EPISODE_TOKENS - 1, 0)
        return self._shop.settings.jobs_in_flight + 2 * companions

    def try_once(self, ticket: Ticket, call: Summarize, moved: threading.Event) -> Result | None:
        """None if the episode must run alone."""
        if not self._budget or not self._is_first_try(ticket):
            return None
        tokens = tokens_of(Staged.load(call.staged, call.episode), call.recipe)
        member = _Member(call, (ticket.lane, call.recipe), tokens)
        with self._changed:
            self._waiting.append(member)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._is_due(member), self._shop.settings.batch_wait_s)

        def watch() -> None:
            if member not in self._waiting:
                raise _Taken
            if moved.is_set():
                raise Abandoned
            self._check_stop()

        try:
            # Whichever member's turn comes first runs the batch.
            with (
                contextlib.suppress(_Taken, Unavailable),
                self._shop.attempts.model.reserved(watch),
            ):
                self._run(self._take(member))
        finally:
            with self._changed:
                if member in self._waiting:
                    self._waiting.remove(member)
                    member.answer.set_result(None)
        return member.answer.result()

    def _is_first_try(self, ticket: Ticket) -> bool:
        """It is noted in the bucket, since a batch may take the whole worker down with it."""
        return self._shop.bucket.swap(self._shop.ledger.work_folder(ticket) + MARK, b"{}", None)

    def _gathered(self, first: _Member) -> tuple[list[_Member], bool]:
        """The batch that this member would lead now, and whether it is full."""
        batch = [first]
        for other in self._waiting:
            if other is not first and other.kind == first.kind:
                if not fits([member.tokens for member in (*batch, other)], self._budget):
                    return batch, True
                batch.append(other)
        return batch, is_full([member.tokens for member in batch], self._budget)

    def _is_due(self, member: _Member) -> bool:
        return member not in self._waiting or self._gathered(member)[1]

    def _take(self, first: _Member) -> list[_Member]:
        with self._changed:
            batch, _ = self._gathered(first)
            self._waiting = [member for member in self._waiting if member not in batch]
            self._changed.notify_all()
        return batch

    def _run(self, batch: list[_Member]) -> None:
        results: Sequence[Result | None] = [None] * len(batch)
        BATCH_SIZE.labels("summarize").observe(len(batch))
        try:
            call = Batch(members=[member.call for member in batch])
            results = self._shop.attempts.model.call(call, self._check_stop).results
        except (Crashed, PodsumError) as error:
            log.warning("a batch of %s failed, so each goes on alone: %s", len(batch), error)
            if isinstance(error, Crashed):
                RETRIES.labels("crash").inc()
        finally:
            for member, result in zip(batch, results, strict=True):
                member.answer.set_result(result)

    def _check_stop(self) -> None:
        if self._shop.attempts.patience.stop.is_set():
            raise Abandoned
