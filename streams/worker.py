"""A worker's life: check everything, load the models, consume, drain."""

import asyncio
import contextlib
import logging
import os
import signal
import time
from pathlib import Path
from typing import NoReturn

from podsum.batching import token_budget
from podsum.errors import BadSetting, PodsumError, Unavailable
from streams.app import add_agents, build_app
from streams.attempts import Attempts
from streams.batches import Batches
from streams.calls import Load, Scope
from streams.dispatch import TICK_S, Crew, Dispatcher
from streams.events import ROLES, Role, Topics
from streams.handling import Workshop
from streams.health import Health, serve
from streams.kafka import Cluster, Publisher
from streams.ledger import Ledger
from streams.logs import start_logging
from streams.model_process import ModelProcess
from streams.outages import Patience
from streams.outbox import Outbox
from streams.recipes import Recipes
from streams.scratch import scratch_folder
from streams.settings import Settings, read_settings, unknown_variables
from streams.sources import Sources
from streams.stager import Stager
from streams.storage import Bucket, is_refusal
from streams.summarizer import Summarizer

log = logging.getLogger(__name__)

STEP_S = 5.0  # for each step of stopping that an outage could hold up


def run_worker(scope: Scope) -> NoReturn:
    """Exits with 0 after a drain, 2 for a wrong setting and 1 for anything else."""
    start_logging("INFO")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = 0
    try:
        settings = read_settings()
        start_logging(settings.log_level)
        with scratch_folder(settings.scratch_dir) as scratch:
            _work(settings, scope, scratch)
    except KeyboardInterrupt:
        log.info("stopped while starting")
    except Exception as error:
        log.error("%s", error, exc_info=not isinstance(error, PodsumError))
        status = 2 if isinstance(error, BadSetting) else 1
    os._exit(
        status
    )  # a job's thread may be waiting out an outage, and its record is unacknowledged


def model_process(settings: Settings, recipes: Recipes, scope: Scope) -> ModelProcess:
    load = Load(
        role=scope,
        recipes=recipes.configured,
        device=settings.device,
        limits=settings.limits,
        max_result_bytes=settings.max_event_bytes,
        log_level=settings.log_level,
    )
    return ModelProcess(load, settings.job_timeout_s)


def _work(settings: Settings, scope: Scope, scratch: Path) -> None:
    if unknown := unknown_variables():
        log.warning("these are not settings of podsum: %s", ", ".join(unknown))
    health = Health(settings.stall_s)
    log.info("probes and metrics on port %s", serve(settings, health))
    bucket, cluster = Bucket(settings), Cluster(settings)
    recipes = _check(settings, bucket, cluster, scratch)
    model = model_process(settings, recipes, scope)
    try:
        health.unready = "loading the models"
        with model.reserved(lambda: None):
            log.info("loaded the recipes %s", ", ".join(r.name for r in recipes.configured))
        patience = Patience()
        shop = _workshop(settings, recipes, model, patience, scratch)
        batches = Batches(shop, token_budget(settings.batch_tokens, model.loaded.device))
        crews: dict[Role, Crew] = {
            "stage": Crew(Stager(shop), settings.jobs_in_flight),
            "summarize": Crew(Summarizer(shop, batches), batches.slots),
        }
        mine = {role: crews[role] for role in ROLES if scope in ("all", role)}
        loop = asyncio.new_event_loop()
        asyncio.set_event_loop(loop)
        # Not asyncio.run, which at its end waits for Faust's tasks without a limit.
        loop.run_until_complete(_consume(shop, cluster, mine, health))
    finally:
        model.kill()


def _check(settings: Settings, bucket: Bucket, cluster: Cluster, scratch: Path) -> Recipes:
    """At start-up a wrong address looks like an outage, so the wait for either is bounded."""
    ends_at = time.monotonic() + settings.startup_wait_s
    while True:
        try:
            bucket.check()
            break
        except Unavailable as error:
            if time.monotonic() > ends_at or is_refusal(error.__cause__):
                raise BadSetting(
                    f"cannot use PODSUM_S3_BUCKET ({bucket.name}) with the AWS_* settings: {error}"
                ) from error
            time.sleep(1)
    recipes = Recipes(settings, bucket, scratch)
    cluster.ensure_topics(settings.kafka_create_topics, settings.startup_wait_s)
    return recipes


def _workshop(
    settings: Settings, recipes: Recipes, model: ModelProcess, patience: Patience, scratch: Path
) -> Workshop:
    bucket = Bucket(settings, patience)
    ledger = Ledger(bucket)
    return Workshop(
        settings=settings,
        recipes=recipes,
        bucket=bucket,
        sources=Sources(settings, bucket, patience),
        ledger=ledger,
        outbox=Outbox(Topics(settings.kafka_topic_prefix), Publisher(settings, patience), ledger),
        attempts=Attempts(ledger, model, patience, settings.max_attempts),
        scratch=scratch,
    )


async def _consume(
    shop: Workshop, cluster: Cluster, crews: dict[Role, Crew], health: Health
) -> None:
    settings, roles = shop.settings, tuple(crews)
    app, consumer = build_app(settings, shop.scratch / "faust")
    dispatcher = Dispatcher(consumer, crews)
    add_agents(app, cluster.topics, roles, dispatcher)
    signalled = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    tasks = [
        asyncio.create_task(app.start()),
        asyncio.create_task(dispatcher.run()),
        asyncio.create_task(health.watch(cluster, consumer, dispatcher.backlog, roles)),
    ]

    def failure() -> BaseException | None:
        if app.crashed or app.should_stop:
            return Unavailable(f"the Kafka consumer stopped: {app.crash_reason!r}")
        if health.stalled_s > 2 * settings.stall_s:  # no liveness probe has acted on /healthz
            return Unavailable(f"stuck: {health.stuck}")
        errors = (task.exception() for task in tasks if task.done())
        return dispatcher.failure or next(filter(None, errors), None)

    health.unready = "joining the consumer group"
    while not signalled.is_set() and not failure():
        await asyncio.sleep(TICK_S)
        if health.unready and app.rebalancing_count and not app.rebalancing:
            health.unready = None
            log.info("ready")
    error = failure()
    health.unready = "draining"
    await _drain(dispatcher, shop)
    # Leaving the group hands the partitions over at once, not after the session's timeout.
    await asyncio.wait([asyncio.create_task(app.stop())], timeout=STEP_S)
    if error:
        raise error


async def _drain(dispatcher: Dispatcher, shop: Workshop) -> None:
    async def wait_for_jobs(seconds: float) -> None:
        ends_at = time.monotonic() + seconds
        while dispatcher.backlog.running and time.monotonic() < ends_at:
            await asyncio.sleep(0.05)

    log.info("draining %s jobs", len(dispatcher.backlog.running))
    dispatcher.draining = True
    await wait_for_jobs(shop.settings.drain_s)
    shop.attempts.patience.stop.set()
    await wait_for_jobs(STEP_S)
    with contextlib.suppress(Exception):  # what is not committed is delivered again
        await asyncio.wait_for(dispatcher.commit(), STEP_S)
