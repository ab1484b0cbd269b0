"""Workers that are killed, stopped, joined, starved and cut off."""

import json

import psutil

from streams.embedded import S3Server
from tests.service.workers import eventually


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_kill_9_in_mid_episode_loses_nothing_and_attempts_count_across_restarts(deploy, fault):
    site = deploy(max_attempts=2, kafka_session_timeout_s=3)
    fatal, innocent = fault("stage"), fault("summarize")
    site.submit("innocent", title=innocent.title)
    worker = site.start()
    innocent.reached()
    _, model_process = worker.family()
    worker.kill()
    eventually(lambda: has_ended(model_process), "the model process to follow its worker")
    innocent.release()
    worker = site.start()
    assert site.result("innocent")["status"] == "ready"

    site.submit("fatal", title=fatal.title)
    for times in (1, 2):
        fatal.reached(times)
        worker.kill()
        worker = site.start()
    assert "after 2 attempts" in site.result("fatal", status="failed")["reason"]
    assert len(fatal.hits) == 2
    assert len(list((site.folder / "scratch").iterdir())) == 1


def test_sigterm_finishes_the_running_job_and_starts_no_other(deploy, fault):
    site, staging = deploy(partitions=1), fault("stage")
    site.submit("running", title=staging.title)
    site.submit("running", revision=2)
    worker = site.start("stage")
    staging.reached()
    for process in worker.family():  # as a terminal or a service manager sends it
        process.terminate()
    eventually(lambda: worker.get("/readyz").text == "draining\n")
    staging.release()
    assert worker.exit_status() == 0
    (staged,) = site.cluster.read(f"{site.name}.staged")
    assert json.loads(staged.value())["job"]["ticket"]["revision"] == 1
    assert site.lag() == 2  # that staged event, and the second revision
    assert list((site.folder / "scratch").iterdir()) == []


def test_a_drain_that_runs_out_costs_no_attempt_and_a_hang_does(deploy, fault):
    site, hang = deploy(max_attempts=1), fault("stage")
    site.submit("slow", title=hang.title)
    worker = site.start("stage", drain_s=0)
    hang.reached()
    worker.process.terminate()
    assert (worker.exit_status(), site.lag()) == (0, 1)
    site.start("stage", job_timeout_s=1)
    assert "PODSUM_JOB_TIMEOUT_S" in site.result("slow", status="failed")["reason"]
    assert len(hang.hits) == 2


def test_a_rebalance_in_a_long_job_neither_stalls_the_group_nor_restarts_it(
    apache_kafka, deploy, fault
):
    site, long = deploy(partitions=3, max_attempts=2), fault("stage")
    first = site.start("stage").ready()
    site.send("long", {"id": "long", "transcript": site.short, "title": long.title}, partition=2)
    long.reached()
    others = [site.start("stage"), site.start("stage"), site.start("summarize")]
    for worker in others:
        worker.ready()
    for partition in range(3):
        id = f"short-{partition}"
        site.send(id, {"id": id, "transcript": site.short}, partition=partition)
    # The partitions of the one or two workers that are inside the long job must wait.
    eventually(lambda: site.seen("summaries"), "the rest of the group to work")
    long.release()
    site.quiet()
    assert {(s.key, s.value["status"]) for s in site.seen("summaries")} == {
        (id, "ready") for id in ("long", "short-0", "short-1", "short-2")
    }
    assert len(set(long.hits)) == len(long.hits)
    assert len({json.dumps(seen.value) for seen in site.seen("summaries", "long")}) == 1
    assert all(worker.process.is_alive() for worker in (first, *others))


def test_outages_of_s3_and_kafka_pause_the_work_and_fail_nothing(apache_kafka, deploy, fault):
    s3 = S3Server()
    s3.start()
    site = deploy(s3, max_attempts=1, stall_s=20, jobs_in_flight=2)
    staging, writing = fault("stage"), fault("summarize")
    worker = site.start().ready()

    site.submit("a", title=staging.title)
    staging.reached()
    s3.stop()
    staging.release()
    eventually(lambda: worker.metric("podsum_retries_total", cause="s3") >= 2)
    s3.start()
    assert site.result("a")["status"] == "ready"

    site.submit("b", title=writing.title)
    writing.reached()
    apache_kafka.stop()
    writing.release()
    eventually(lambda: site.keys("podsum/results/b/"))
    assert worker.get("/healthz").status_code == 200
    apache_kafka.start()
    site.submit("c")
    assert [site.result(id)["status"] for id in "bc"] == ["ready", "ready"]
    site.quiet()
    assert site.seen("dead-letters") == []
    assert (len(staging.hits), len(writing.hits)) == (1, 1)
    s3.stop()


def test_an_outage_of_the_model_endpoint_pauses_and_costs_no_attempt(service, web, id):
    before = service.worker.metric("podsum_retries_total", cause="model_unavailable")
    web.down = True
    service.submit(id, recipe="remote")
    eventually(
        lambda: (
            service.worker.metric("podsum_retries_total", cause="model_unavailable") > before + 2
        )
    )
    web.down = False
    assert service.result(id)["status"] == "ready"


def stop_fetching_when_told():
    """The consumer stays in its group, and never fetches once the episode `stall` has come."""
    import asyncio

    from streams.app import Consumer

    fetch, stalled = Consumer._getmany, []

    async def faulty(*args, **options):
        if stalled:
            await asyncio.Event().wait()
        fetched = await fetch(*args, **options)
        stalled.extend(r for records in fetched.values() for r in records if r.key == b"stall")
        return fetched

    Consumer._getmany = faulty


def test_healthz_fails_for_a_stuck_consumer_and_not_for_a_long_job(deploy, fault):
    site, long = deploy(stall_s=8), fault("stage")
    worker = site.start("stage", stop_fetching_when_told).ready()
    site.submit("long", title=long.title)
    site.submit("long", title=long.title)
    long.reached()
    eventually(lambda: worker.metric("podsum_oldest_waiting_seconds") > 10)
    assert worker.get("/healthz").status_code == 200
    long.release()
    site.submit("stall")
    eventually(lambda: site.keys("podsum/heads/stall"))
    site.submit("never fetched")
    eventually(lambda: "does not fetch" in worker.get("/healthz").text)
    assert worker.exit_status() == 1


def test_an_upload_overtakes_500_backfill_episodes_in_both_roles(deploy, fault):
    site, running = deploy(), fault("summarize")
    for n in range(500):
        site.submit(f"old-{n}", "episodes.backfill", title=running.title if n == 3 else None)
    worker = site.start()
    running.reached()
    site.submit("new")
    eventually(lambda: worker.metric("podsum_oldest_waiting_seconds", lane="upload") > 0)
    before = len(worker.lines())
    running.release()
    site.result("new", status="ready")

    def steps():
        return [(line.get("episode_id"), line["message"].split()[0]) for line in worker.lines()]

    eventually(lambda: ("new", "published") in steps())
    meanwhile = steps()[before : steps().index(("new", "published"))]
    assert {id for id, step in meanwhile if step in ("staging", "summarizing")} == {"new"}
    assert sum(step == "published" for _, step in meanwhile) <= 2  # the jobs in flight
    done = len(site.seen("summaries"))
    eventually(lambda: len(site.seen("summaries")) > done + 2, "the backfill to go on")
