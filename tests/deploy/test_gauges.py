"""What the alerts rest on: an upload's whole age, a lost broker, and the metrics server."""

import asyncio
import socket
import struct
import threading
from types import SimpleNamespace

import httpx
import pytest

from podsum.errors import Unavailable
from streams import health
from streams.backlog import Backlog, Delivery
from streams.events import Job, Position, Record, StagedEvent, Ticket, Topics
from streams.metrics import REGISTRY
from streams.settings import Settings
from tests.service.workers import eventually


def at(seconds):
    return Position(timestamp_ms=1000 * seconds, topic="staged", partition=0, offset=seconds)


def staged(submitted_s, staged_s, replay=None):
    ticket = Ticket(id="ep", revision=1, lane="upload", position=at(submitted_s), replay=replay)
    job = Job.of(ticket, None)
    event = StagedEvent(job=job, recipe="r", inputs="i", staged_key="k", audio_key=None)
    record = Record(at(staged_s), "upload", b"ep", event.model_dump_json().encode())
    return Delivery(record, "summarize")


def test_an_uploads_age_runs_on_from_one_role_to_the_other():
    quick, slow = staged(50, 60), staged(10, 70)
    replayed = staged(1, 80, replay=at(75))
    poison = Delivery(Record(at(90), "upload", None, b"{"), "summarize")
    backlog, firsts = Backlog(), []
    backlog.assign([("staged", 0)])
    for delivery in (quick, slow, replayed, poison):
        backlog.add(delivery)
    assert backlog.first_submitted_at("backfill") is None
    for delivery in (slow, quick, replayed, poison):
        firsts.append(backlog.first_submitted_at("upload"))
        backlog.finish(delivery, 0)
    assert firsts == [10, 50, 75, 90]
    assert backlog.first_submitted_at("upload") is None


def test_an_idle_worker_reports_a_lost_broker_until_it_is_back(monkeypatch):
    answers, readings = [{}, Unavailable("injected"), {}, EOFError()], []

    def end_offsets(partitions):
        readings.append(REGISTRY.get_sample_value("podsum_kafka_unreachable"))
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    monkeypatch.setattr(health, "PROBE_EVERY_S", 0)
    cluster = SimpleNamespace(end_offsets=end_offsets, topics=Topics("podsum"))
    consumer = SimpleNamespace(app=SimpleNamespace(rebalancing=False, rebalancing_count=1))
    with pytest.raises(EOFError):
        asyncio.run(health.Health(180).watch(cluster, consumer, Backlog(), ("stage",)))
    assert readings == [0, 0, 1, 0]


def test_a_scraper_that_hangs_up_leaves_no_traceback_in_the_log(capsys):
    port = health.serve(Settings.model_construct(http_port=0), health.Health(180))
    before = set(threading.enumerate())
    with socket.create_connection(("127.0.0.1", port)) as scraper:
        scraper.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        scraper.sendall(b"GET /metrics HTTP/1.1")
    assert httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).is_success
    eventually(lambda: set(threading.enumerate()) <= before, "both requests to end")
    assert capsys.readouterr().err == ""
