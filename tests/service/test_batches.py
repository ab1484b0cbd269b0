"""Jobs that share a call of the models, or wait for one."""

import pytest

from tests.service.workers import eventually

# Three short episodes fill a batch, so that no test depends on the wait.
THREE = {"batch_tokens": 1200, "batch_wait_s": 60, "jobs_in_flight": 3}


def batches_of(worker):
    """The number of calls, and of the episodes in them."""
    return [
        worker.metric(f"podsum_batch_size_{part}", role="summarize") for part in ("count", "sum")
    ]


def submit_three(site, middle_title):
    site.submit("a")
    site.submit("b", title=middle_title)
    site.submit("c")


def test_a_batch_gives_what_its_episodes_give_alone(service, deploy, clip, id):
    site = deploy(**THREE)
    titles = {f"{id}-{n}": title for n, title in enumerate(["Lost apples", "A botanist", None])}
    for where in (site, service):
        audio = where.put(f"in/{id}.wav", clip.read_bytes())
        for episode, title in titles.items():
            where.submit(episode, title=title, audio=None if title else audio)
    worker = site.start()
    for episode in titles:
        batched, alone = (dict(where.result(episode), timings=None) for where in (site, service))
        if batched["trailer"]:
            assert site.get(batched["trailer"]["uri"])["ContentLength"]
            batched["trailer"], alone["trailer"] = (r["trailer"]["clips"] for r in (batched, alone))
        assert batched == alone
    assert batched["trailer"]
    assert batches_of(worker) == [1, 3]


def test_a_batch_starts_after_its_wait_and_holds_one_recipe(deploy, tmp_path):
    (tmp_path / "brief.toml").write_text('extends = "extractive"\nmin_words = 5\nmax_words = 30\n')
    site = deploy(batch_tokens=10_000, recipe_files=tmp_path / "brief.toml")
    site.submit("a")
    site.submit("b", recipe="brief")
    worker = site.start()
    assert [site.result(id)["provenance"]["recipe"] for id in "ab"] == ["extractive", "brief"]
    assert batches_of(worker) == [2, 2]


def test_poison_in_a_batch_spends_no_attempt_of_its_neighbours(deploy, fault):
    site, poison = deploy(max_attempts=1, **THREE), fault("summarize", "die")
    submit_three(site, poison.title)
    worker = site.start()
    assert [site.result(id)["status"] for id in "abc"] == ["ready", "failed", "ready"]
    site.quiet()
    assert [letter.key for letter in site.seen("dead-letters")] == ["b"]
    assert (len(poison.hits), batches_of(worker)) == (2, [4, 6])


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_a_batch_that_ends_with_its_worker_costs_no_attempt_and_goes_on_alone(deploy, fault, how):
    site = deploy(max_attempts=1, kafka_session_timeout_s=3, drain_s=0, **THREE)
    writing = fault("summarize")
    submit_three(site, writing.title)
    worker = site.start()
    writing.reached()
    getattr(worker.process, how)()
    assert worker.exit_status() == {"kill": -9, "terminate": 0}[how]
    assert site.seen("summaries") == []
    writing.release()
    worker = site.start()
    assert [site.result(id)["status"] for id in "abc"] == ["ready"] * 3
    assert batches_of(worker) == [3, 3]


def test_a_batch_outlives_a_members_deletion_and_a_sigterm(deploy, fault):
    site, writing = deploy(**THREE), fault("summarize")
    submit_three(site, writing.title)
    worker = site.start()
    writing.reached()
    site.send("a", None)
    site.result("a", status="deleted")
    worker.process.terminate()
    eventually(lambda: worker.get("/readyz").text == "draining\n")
    writing.release()
    assert (worker.exit_status(), site.lag()) == (0, 0)
    site.quiet()
    ends = {(seen.key, seen.value["status"]) for seen in site.seen("summaries")}
    assert ends == {("a", "deleted"), ("b", "ready"), ("c", "ready")}
    assert site.stored("a") == []


def test_backfill_that_is_fetched_ahead_leaves_the_models_to_an_upload(deploy, fault):
    site, running, ahead = deploy(partitions=1), fault("stage"), fault("stage")
    site.submit("running", "episodes.backfill", title=running.title)
    worker = site.start()
    running.reached()
    site.submit("ahead", "episodes.backfill", title=ahead.title)
    eventually(lambda: worker.metric("podsum_jobs_in_flight", role="stage") == 2)
    site.submit("new")
    eventually(lambda: worker.metric("podsum_jobs_in_flight", role="stage") == 3)
    running.release()
    site.result("new", status="ready")  # never, if `ahead` went first: it holds the models
    ahead.release()
    assert [site.result(id)["status"] for id in ("running", "ahead")] == ["ready", "ready"]


def test_an_upload_is_not_stuck_behind_the_backfill_job_that_it_replaces(deploy, fault):
    site, running = deploy(partitions=1), fault("stage")
    site.submit("running", "episodes.backfill", title=running.title)
    worker = site.start()
    running.reached()
    site.submit("replaced", "episodes.backfill")
    eventually(lambda: worker.metric("podsum_jobs_in_flight", role="stage") == 2)
    site.submit("replaced", revision=2)
    eventually(lambda: worker.metric("podsum_oldest_waiting_seconds", lane="upload") > 0)
    running.release()
    assert site.result("replaced", revision=2)["status"] == "ready"
