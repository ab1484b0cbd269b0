"""The summarize role: a staged event in, files in the bucket and a result out."""

import logging
import threading
import time
import uuid
from pathlib import Path

from pydantic import ValidationError

from podsum.errors import BadEpisode, explain
from podsum.outputs import CONTENT_TYPES
from podsum.recipe import Recipe
from podsum.result import Result
from streams.attempts import Overtaken
from streams.batches import Batches
from streams.calls import Summarize
from streams.events import Record, StagedEvent
from streams.handling import Workshop
from streams.heads import Outcome
from streams.metrics import LATENCY, REUSED, observe_summary
from streams.recipes import fingerprint

log = logging.getLogger(__name__)


class Summarizer:
    def __init__(self, shop: Workshop, batches: Batches) -> None:
        self._shop = shop
        self._batches = batches

    def __call__(self, record: Record, moved: threading.Event) -> None:
        shop = self._shop
        with shop.record(record.position, "summarize"):
            try:
                event = StagedEvent.model_validate_json(record.value or b"")
            except ValidationError as error:
                reason = f"not a staged event: {explain(error)}"
                shop.outbox.dead_letter(record.position, "summarize", "malformed_event", reason)
                return
            with shop.job(event.job, "summarize") as folder:
                self._summarize(event, folder, moved)

    def _summarize(self, event: StagedEvent, folder: Path, moved: threading.Event) -> None:
        shop, ticket = self._shop, event.job.ticket
        head = shop.ledger.read(ticket.id)
        if head is None:
            raise BadEpisode("its head record is gone from the bucket; replay the episode")
        if not head.awaits(ticket):
            raise Overtaken
        recipe = shop.recipes.find(event.recipe)
        event_id = head.event_id(event.inputs, fingerprint(recipe, "summarize"))
        if head.outcome and head.outcome.event_id == event_id:
            REUSED.labels("result").inc()
            outcome = head.outcome.model_copy(update={"token": ticket.token})
        else:
            # A folder of its own, so that a second worker on the same job overwrites nothing.
            keys = f"{shop.bucket.folder('results', ticket.id)}{uuid.uuid4().hex[:16]}/"
            result = self._write(event, recipe, keys, folder, moved)
            outcome = Outcome(token=ticket.token, event_id=event_id, result=result, folder=keys)
        if shop.outbox.settle(ticket, lambda _: outcome):
            LATENCY.labels(ticket.lane).observe(max(0, time.time() - ticket.sent_at))

    def _write(
        self, event: StagedEvent, recipe: Recipe, keys: str, folder: Path, moved: threading.Event
    ) -> Result:
        shop, ticket = self._shop, event.job.ticket
        log.info("summarizing revision %s", ticket.revision)
        for key, name in ((event.staged_key, "staged"), (event.audio_key, "audio")):
            if key and not shop.bucket.download(key, folder / name):
                raise BadEpisode(f"its staged work ({key}) is gone; replay the episode")
        assert event.job.episode
        audio = str(folder / "audio") if event.audio_key else None
        base = shop.settings.public_base_url
        call = Summarize(
            episode=event.job.episode.model_copy(update={"audio": audio}),
            recipe=recipe,
            staged=folder / "staged",
            out=folder / "out",
            uri=shop.bucket.uri(keys),
            public_url=f"{base.rstrip('/')}/{keys}" if base else None,
        )
        result = self._batches.try_once(ticket, call, moved) or shop.attempts.run(
            ticket, "summarize", moved, lambda ask: ask(call).results[0]
        )
        observe_summary(result, generator_asked=recipe.generator is not None)
        for name, content_type in CONTENT_TYPES.items():
            if (call.out / name).exists():
                shop.bucket.upload(call.out / name, keys + name, content_type)
        return result
