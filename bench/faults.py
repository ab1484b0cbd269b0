"""Send episodes through real workers on Apache Kafka while breaking things, and check the end.

The last line is JSON. The exit status is 1 if anything was lost or wrong. With `--faults 0`, it
is also 1 if a worker's memory, open files or scratch disk grew.
"""

import argparse
import contextlib
import json
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from bench.faults_audit import audit
from bench.faults_plan import POISON, UPLOAD, make_plan, transcript
from streams.embedded import S3Server
from tests.service.apache_kafka import ApacheKafka, missing_tool
from tests.service.deployment import Deployment, write_short_recording
from tests.service.workers import eventually

WINDOW = 40  # unfinished records; enough that every fault meets work in progress
WARM_SHARE = 0.3  # of the run, before which caches may still fill
MEMORY_SLACK = 1.1
FILES_SLACK = 4  # connections come and go


def acknowledge_early():
    """The sabotage: commit each record as it arrives, as Faust would by itself."""
    from streams.backlog import Backlog

    add = Backlog.add

    def add_and_acknowledge(backlog, delivery):
        add(backlog, delivery)
        backlog.uncommitted[delivery.partition] = delivery.record.position.offset + 1

    def finish(backlog, delivery, now):
        with contextlib.suppress(ValueError):
            backlog.held(delivery.partition).remove(delivery)

    Backlog.add, Backlog.finish = add_and_acknowledge, finish


class Run:
    def __init__(self, options, kafka, s3, folder):
        self.options, self.kafka, self.s3 = options, kafka, s3
        self.rng = random.Random(options.seed)
        self.plan = make_plan(self.rng, options.episodes, options.faults)
        self.site = Deployment(kafka, s3, folder / "site", partitions=6, drain_s=10)
        recording = write_short_recording(folder / "short.wav")
        self.audio = self.site.put("in/short.wav", recording.read_bytes())
        self.workers, self.poisons, self.exits = [], 0, 0

    def go(self):
        """Gives what each worker used when warm and at the end, in a run without faults."""
        self.supervise()
        for worker in self.workers:
            worker.ready()
        usage = []
        for number, (id, place) in enumerate(self.plan.sends):
            if number % 10 == 0:
                self.wait(lambda: self.site.lag() < WINDOW)
            if not self.options.faults and number == int(WARM_SHARE * len(self.plan.sends)):
                usage.append(self.usage())
            self.send(id, place)
            for kind in self.plan.faults.get(number, []):
                say(f"record {number} of {len(self.plan.sends)}: {kind}")
                self.inflict(kind)
        self.settle()
        return [*usage, self.usage()] if usage else []

    def send(self, id, place):
        send, site = self.plan.stories[id].sends[place], self.site
        event, key = {"id": id, "revision": send.revision}, f"in/{id}-{place}.txt"
        match send.source:
            case "delete":
                event = event | {"deleted": True} if send.revision else None
            case "audio":
                event |= {"audio": self.audio, "transcript": site.short}
            case "missing":
                event["transcript"] = f"s3://{site.bucket}/{key}"
            case source:
                text = transcript(id, place) if source == "text" else "Hello and goodbye."
                event["transcript"] = site.put(key, text)
        time.sleep(0.002)  # the broker's clock, which orders the two lanes, counts milliseconds
        site.send(id, event, send.topic)

    def inflict(self, kind):
        pause_s, choice = self.rng.uniform(1, 8), self.rng.random()
        if kind == "poison":
            self.poisons += 1
            key = self.rng.choice(list(self.plan.stories))
            self.site.send(key, self.rng.choice(POISON), self.rng.choice([UPLOAD, "staged"]))
        elif kind in ("s3", "broker"):
            server = self.s3 if kind == "s3" else self.kafka
            server.stop()
            time.sleep(pause_s)
            server.start()
        elif kind == "join":
            self.start().ready()
        else:
            ready = self.wait(lambda: [w for w in self.workers if w.get("/readyz").is_success])
            busy = [worker for worker in ready if worker.metric("podsum_jobs_in_flight")] or ready
            self.strike(busy[int(choice * len(busy))], kind)

    def strike(self, worker, kind):
        if kind == "model":
            for process in worker.family()[1:]:
                process.kill()
            return
        self.workers.remove(worker)
        (worker.kill if kind == "kill" else worker.process.terminate)()
        self.supervise()

    def start(self):
        sabotage = acknowledge_early if self.options.acknowledge_early else None
        self.workers.append(self.site.start(sabotage=sabotage))
        return self.workers[-1]

    def supervise(self):
        """Do what a restart policy does."""
        for worker in [worker for worker in self.workers if not worker.process.is_alive()]:
            self.exits += 1
            say(f"a worker exited by itself: {worker.log.read_text().splitlines()[-1]}")
            self.workers.remove(worker)
        while len(self.workers) < self.options.workers:
            self.start()

    def wait(self, check):
        return eventually(lambda: time.sleep(0.4) or self.supervise() or check(), patience_s=900)

    def settle(self):
        def idle():
            running = [worker for worker in self.site.workers if worker.process.is_alive()]
            names = ("podsum_jobs_in_flight", "podsum_lag_events")
            return not self.site.lag() and not any(w.metric(n) for w in running for n in names)

        self.wait(lambda: idle() and not time.sleep(3) and idle())
        self.site.quiet()

    def usage(self):
        self.settle()
        processes = [process for worker in self.workers for process in worker.family()]
        files = (path for path in (self.site.folder / "scratch").rglob("*") if path.is_file())
        return {
            "memory_mb": [process.memory_info().rss // 1_000_000 for process in processes],
            "open_files": [process.num_fds() for process in processes],
            "scratch_bytes": sum(path.stat().st_size for path in files),
        }


def is_flat(warm, end):
    memory = zip(warm["memory_mb"], end["memory_mb"], strict=True)
    files = zip(warm["open_files"], end["open_files"], strict=True)
    return (
        all(after <= before * MEMORY_SLACK for before, after in memory)
        and all(after <= before + FILES_SLACK for before, after in files)
        and end["scratch_bytes"] <= warm["scratch_bytes"]
    )


def say(text):
    print(text, file=sys.stderr, flush=True)


def parse(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--acknowledge-early", action="store_true", help="must make the run fail")
    parser.add_argument("--keep", type=Path, help="an empty folder to keep the logs in")
    return parser.parse_args(arguments)


def trial(options, kafka, s3, folder):
    """Run, audit and report. Gives the exit status."""
    run = Run(options, kafka, s3, folder)
    with contextlib.closing(run.site):
        usage = run.go()
        lost, wrong, duplicates = audit(run.site, run.plan, run.poisons)
    for id, fault in [*((id, "has no result") for id in lost), *wrong.items()][:20]:
        say(f"{id} {fault}")
    for when, used in zip(("warm", "at the end"), usage, strict=False):
        say(f"each worker and its model process, {when}: {used}")
    say(f"workers that exited by themselves: {run.exits}")
    counts = {"lost": len(lost), "wrong": len(wrong), "duplicates": duplicates}
    print(json.dumps({"episodes": options.episodes, "faults": options.faults} | counts))
    return int(bool(lost or wrong or (usage and not is_flat(*usage))))


def main():
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    if missing := missing_tool():
        sys.exit(f"Apache Kafka needs {missing}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        s3 = S3Server()
        s3.start()
        with ApacheKafka(folder / "kafka") as kafka:
            return trial(options, kafka, s3, folder)


if __name__ == "__main__":
    sys.exit(main())
