"""Telling a stuck consumer from a busy one, and serving /healthz, /readyz and /metrics."""

import asyncio
import contextlib
import logging
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from typing import TYPE_CHECKING

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from podsum.errors import BadSetting, Unavailable
from streams.backlog import Backlog, Partition
from streams.events import LANES, Role, Topics
from streams.kafka import TIMEOUT_S, Cluster
from streams.metrics import (
    KAFKA_UNREACHABLE,
    LAG,
    OLDEST_EPISODE,
    OLDEST_WAITING,
    REGISTRY,
    STALLED,
)
from streams.settings import Settings

if TYPE_CHECKING:
    from streams.app import Consumer

log = logging.getLogger(__name__)

PROBE_EVERY_S = 2.0


class Health:
    """Jobs have their own deadline, so only the consumer is watched here."""

    def __init__(self, stall_s: float) -> None:
        self._stall_s = stall_s
        self._fine_at: float | None = None
        self._hindrance = "the event loop does not run"
        self.unready: str | None = "starting"
        STALLED.set_function(lambda: self.stalled_s)

    @property
    def stalled_s(self) -> float:
        return 0 if self._fine_at is None else time.monotonic() - self._fine_at

    @property
    def stuck(self) -> str | None:
        return self._hindrance if self.stalled_s > self._stall_s else None

    async def watch(
        self, cluster: Cluster, consumer: "Consumer", backlog: Backlog, roles: tuple[Role, ...]
    ) -> None:
        """Compare the consumer with the brokers' own offsets, asked for by another client."""
        self._fine_at = time.monotonic()
        behind: set[tuple[Partition, int]] = set()
        while True:
            await asyncio.sleep(PROBE_EVERY_S)
            _measure_ages(backlog, roles)
            try:
                ends = await asyncio.to_thread(cluster.end_offsets, backlog.partitions)
            except Unavailable as error:
                log.warning("%s", error)
                self._fine_at = time.monotonic()  # a restart would not end an outage
                KAFKA_UNREACHABLE.set(1)
                continue
            KAFKA_UNREACHABLE.set(0)
            try:
                starts = await asyncio.wait_for(
                    _unfinished_from(consumer, backlog, ends), TIMEOUT_S
                )
            except Exception:  # whatever Faust raises while it is not a settled member
                self._hindrance = "the consumer has not been able to join its group"
                continue
            _measure_lags(cluster.topics, roles, {p: ends[p] - starts[p] for p in ends})
            idle = {(p, starts[p]) for p in ends if starts[p] != ends[p] and not backlog.held(p)}
            if idle & behind:
                self._hindrance = "records are waiting, and the consumer does not fetch them"
            else:
                self._fine_at, self._hindrance = time.monotonic(), "the event loop does not run"
            behind = idle


async def _unfinished_from(
    consumer: "Consumer", backlog: Backlog, partitions: dict[Partition, int]
) -> dict[Partition, int]:
    if consumer.app.rebalancing or not consumer.app.rebalancing_count:
        raise Unavailable("rebalancing")
    return {
        p: held[0].record.position.offset
        if (held := backlog.held(p))
        else await consumer.next_offset(p)
        for p in partitions
    }


def _measure_ages(backlog: Backlog, roles: tuple[Role, ...]) -> None:
    for role, lane in product(roles, LANES):
        oldest = backlog.oldest(lane, role)
        age_s = time.time() - oldest.record.position.timestamp_ms / 1000 if oldest else 0
        OLDEST_WAITING.labels(role, lane).set(max(0, age_s))
    for lane in LANES:
        first = backlog.first_submitted_at(lane)
        OLDEST_EPISODE.labels(lane).set(0 if first is None else max(0, time.time() - first))


def _measure_lags(topics: Topics, roles: tuple[Role, ...], lags: dict[Partition, int]) -> None:
    for role, lane in product(roles, LANES):
        topic = topics.inbox(role, lane)
        LAG.labels(role, lane).set(sum(max(0, n) for p, n in lags.items() if p[0] == topic))


def serve(settings: Settings, health: Health) -> int:
    """Answer from a thread, so that a blocked event loop is reported too. Gives the port."""

    class Probes(BaseHTTPRequestHandler):
        timeout = TIMEOUT_S

        def handle(self) -> None:
            """A scraper that gives up must not leave a traceback among the JSON lines."""
            with contextlib.suppress(ConnectionError):
                super().handle()

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            faults = {"/healthz": health.stuck, "/readyz": health.stuck or health.unready}
            if path == "/metrics":
                self._answer(200, generate_latest(REGISTRY), CONTENT_TYPE_LATEST)
            elif path in faults:
                self._answer(503 if faults[path] else 200, f"{faults[path] or 'ok'}\n".encode())
            else:
                self._answer(404, b"try /healthz, /readyz or /metrics\n")

        def _answer(self, status: int, body: bytes, content_type: str = "text/plain") -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Probes would drown the log."""

    try:
        server = ThreadingHTTPServer((settings.http_host, settings.http_port), Probes)
    except OSError as error:
        raise BadSetting(
            f"cannot listen on PODSUM_HTTP_HOST {settings.http_host},"
            f" PODSUM_HTTP_PORT {settings.http_port}: {error.strerror}"
        ) from error
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port
