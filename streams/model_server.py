"""The model process: the only part of a worker that imports torch. It sees no broker or bucket."""

import contextlib
import logging
import os
import queue
import signal
import socket
import sys
import threading
from dataclasses import replace
from pathlib import Path

import torch
from pydantic import TypeAdapter

from podsum import errors, listening
from podsum.models.library import Models
from podsum.outputs import write_outputs
from podsum.pipeline import summarize_all
from podsum.recipe import Recipe
from podsum.resources import limit_threads, release_memory
from podsum.result import Result
from podsum.spoken import Transcript
from podsum.staged import Staged
from podsum.staging import obtain_transcript, stage
from podsum.stopwatch import Stopwatch
from streams import logs
from streams.calls import CALL, Batch, Call, Load, Reply, Stage, Summarize, Transcribe
from streams.fitting import fit

log = logging.getLogger("streams.model_server")

_TRANSCRIPT = TypeAdapter(Transcript)


class Server:
    def answer(self, call: Call) -> Reply:
        match call:
            case Load():
                return self._load(call)
            case Transcribe():
                return self._transcribe(call)
            case Stage():
                return self._stage(call)
            case Summarize():
                return self._summarize([call])
            case Batch():
                return self._summarize(call.members)

    def _load(self, call: Load) -> Reply:
        logs.start_logging(call.log_level)
        limit_threads()
        self._setup = call
        self._models = Models(call.device, os.environ.get("PODSUM_ENDPOINT_KEY") or None)
        for recipe in call.recipes:
            try:
                self._models.load(recipe, call.role)
            except errors.PodsumError as error:
                setting = "PODSUM_RECIPE, PODSUM_RECIPE_FILES"
                raise type(error)(f"the recipe {recipe.name} ({setting}): {error}") from error
        speech = (listening.DRAFT_MODEL, listening.FOREIGN_DRAFT_MODEL)
        return Reply(device=self._models.device.name, speech=speech)

    def _need(self, recipe: Recipe) -> None:
        """An event that asks for a model which cannot be had must not hold up the others."""
        if recipe in self._setup.recipes:
            return
        try:
            self._models.load(recipe, self._setup.role)
        except (errors.BadSetting, errors.Unavailable) as error:
            raise errors.BadEpisode(f"cannot load the recipe {recipe.name}: {error}") from error

    def _transcribe(self, call: Transcribe) -> Reply:
        watch = Stopwatch(self._models)
        transcript = obtain_transcript(call.episode, self._models, self._setup.limits)
        call.out.write_bytes(_TRANSCRIPT.dump_json(transcript))
        watch.lap("transcript")
        return Reply(seconds=watch.timings["total"])

    def _stage(self, call: Stage) -> Reply:
        self._need(call.recipe)
        heard = _TRANSCRIPT.validate_json(call.transcript.read_bytes()) if call.transcript else None
        staged = stage(call.episode, call.recipe, self._models, self._setup.limits, heard)
        earlier = call.timings | {"total": sum(call.timings.values())}
        timings = {
            name: round(earlier.get(name, 0) + staged.timings.get(name, 0), 3)
            for name in call.timings | staged.timings
        }
        replace(staged, timings=timings).save(call.out)
        return Reply(audio_seconds=staged.audio_seconds)

    def _summarize(self, calls: list[Summarize]) -> Reply:
        recipe = calls[0].recipe
        self._need(recipe)
        episodes = [Staged.load(call.staged, call.episode) for call in calls]
        results = summarize_all(episodes, recipe, self._models, [call.out for call in calls])
        return Reply(results=tuple(map(self._keep, calls, episodes, results)))

    def _keep(self, call: Summarize, staged: Staged, result: Result) -> Result:
        result = fit(result, self._setup.max_result_bytes)
        public = call.public_url.__add__ if call.public_url else None
        return write_outputs(result, staged, call.out, call.uri.__add__, public)


def serve(channel: socket.socket) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # the worker decides when a job ends
    with contextlib.suppress(OSError):  # where memory runs out, Linux kills this process first
        Path("/proc/self/oom_score_adj").write_text("1000")
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with contextlib.suppress(OSError):
            for line in channel.makefile("rb"):
                lines.put(line)
        os._exit(0)  # the worker is gone, even if it was killed in mid-job

    threading.Thread(target=listen, daemon=True).start()
    server = Server()
    while True:
        call = CALL.validate_json(lines.get())
        with logs.about(None if isinstance(call, Load | Batch) else call.episode.id):
            reply = _reply(server, call)
        channel.sendall(reply.model_dump_json().encode() + b"\n")
        release_memory()


def _reply(server: Server, call: Call) -> Reply:
    try:
        reply = server.answer(call)
    except Exception as error:
        known = [kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__]
        if not known:
            log.exception("the model process failed")
        message = str(error).encode(errors="replace").decode()
        return Reply(error=(known or [type(error)])[0].__name__, message=message)
    if not torch.cuda.is_initialized():
        return reply
    gpus = range(torch.cuda.device_count())
    used = {f"cuda:{gpu}": size for gpu in gpus if (size := torch.cuda.memory_reserved(gpu))}
    return reply.model_copy(update={"gpu_bytes": used})


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
