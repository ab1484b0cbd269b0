"""Several episodes in one call of the models give what each gives alone."""

import os
import subprocess
import sys
import tempfile

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from podsum import offline, pipeline
from podsum.batching import EPISODE_TOKENS, fits, is_full, token_budget, tokens_of
from podsum.episode import Episode
from podsum.errors import BadAudio
from podsum.models.scorer import Scorer
from podsum.offline import Job, summarize_each
from podsum.pipeline import summarize, summarize_all
from podsum.recipe import RECIPES
from podsum.staging import stage

RECIPE = RECIPES["extractive"]
GERMAN = """Heute sprechen wir über Äpfel und alte Gärten. Viele Sorten sind fast verschwunden.
Eine Gärtnerin sucht sie seit zwanzig Jahren in verlassenen Dörfern. Im Herbst sammelt sie Früchte
und vergleicht sie mit alten Zeichnungen. Im Winter schneidet sie junge Zweige von den Bäumen. So
wachsen die seltenen Sorten in ihrem Garten weiter. Jeder darf dort kosten und einen Baum kaufen."""


@pytest.fixture(scope="module")
def episodes(demo_transcript, tmp_path_factory):
    """Stretches of the demo, of different lengths."""
    folder = tmp_path_factory.mktemp("stretches")
    header, *cues = demo_transcript.read_text().split("\n\n")
    for n, stretch in enumerate([cues[:9], cues[9:30], cues[-14:], cues[4:16]]):
        (folder / f"{n}.vtt").write_text("\n\n".join([header, *stretch]))
    return [Episode(id=path.stem, transcript=str(path)) for path in sorted(folder.iterdir())]


@pytest.fixture(scope="module")
def staged(episodes, models):
    return [stage(episode, RECIPE, models) for episode in episodes]


@pytest.fixture(scope="module")
def alone(staged, models, tmp_path_factory):
    results = [summarize(one, RECIPE, models, tmp_path_factory.mktemp("alone")) for one in staged]
    assert len({result.summary.text for result in results}) == len(staged)
    return untimed(results)


def untimed(results):
    return [result.model_dump(exclude={"timings"}) for result in results]


def sizes_given_to(owner, name, monkeypatch, fault=lambda batch: None):
    """The length of the first argument of each call. `fault` sees it too, and may raise."""
    sizes, real = [], getattr(owner, name)

    def spy(batch, *others):
        sizes.append(len(batch))
        fault(batch)
        return real(batch, *others)

    monkeypatch.setattr(owner, name, spy)
    return sizes


def test_a_batch_gives_the_same_results_with_one_call_of_each_model(
    staged, alone, models, tmp_path, monkeypatch
):
    written = sizes_given_to(pipeline, "write_summaries", monkeypatch)
    scored, score = [], Scorer.score
    monkeypatch.setattr(Scorer, "score", lambda s, rows: scored.append(len(rows)) or score(s, rows))
    results = summarize_all(staged, RECIPE, models, [tmp_path] * 4)
    assert untimed(results) == alone
    assert (scored, written) == ([sum(len(one.sentences) for one in staged)], [4])
    for result in results:
        laps = dict(result.timings)
        assert laps.pop("total") == pytest.approx(sum(laps.values()), abs=0.02)


def test_a_batch_of_mixed_languages_keeps_its_order(staged, alone, models, tmp_path):
    (tmp_path / "de.txt").write_text(GERMAN)
    german = stage(Episode(id="de", transcript=str(tmp_path / "de.txt")), RECIPE, models)
    results = summarize_all([staged[0], german, staged[1]], RECIPE, models, [tmp_path] * 3)
    (expected,) = untimed([summarize(german, RECIPE, models, tmp_path)])
    assert untimed(results) == [alone[0], expected, alone[1]]
    assert "multilingual" in results[1].provenance.models["encoder"]


@pytest.mark.parametrize(
    ("step", "error"), [("write_summaries", torch.OutOfMemoryError), ("read_all", MemoryError)]
)
def test_out_of_memory_halves_the_batch(staged, alone, models, tmp_path, monkeypatch, step, error):
    def too_many(batch):
        if len(batch) > 1:
            raise error("injected")

    sizes = sizes_given_to(pipeline, step, monkeypatch, too_many)
    assert untimed(summarize_all(staged[:3], RECIPE, models, [tmp_path] * 3)) == alone[:3]
    assert sizes == [3, 1, 2, 1, 1]


def test_one_episode_that_runs_out_of_memory_is_an_error(staged, models, tmp_path, monkeypatch):
    def always(batch):
        raise MemoryError("injected")

    sizes = sizes_given_to(pipeline, "read_all", monkeypatch, always)
    with pytest.raises(MemoryError):
        summarize_all(staged, RECIPE, models, [tmp_path] * 4)
    assert sizes == [4, 2, 1]


def test_many_episodes_are_batched_up_to_the_budget_and_in_order(
    episodes, staged, alone, models, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    sizes = sizes_given_to(offline, "summarize_all", monkeypatch)
    gone = Episode(id="gone", transcript=str(tmp_path / "gone.vtt"))
    jobs = [Job(tmp_path / e.id, e, RECIPE) for e in (*episodes, gone, episodes[0], episodes[0])]
    budget = 3 * max(tokens_of(one, RECIPE) for one in staged)
    results = untimed(summarize_each(jobs, models, batch_tokens=budget))
    assert results.pop(4)["status"] == "failed"
    assert results == [*alone, alone[0], alone[0]]
    assert sizes == [3, 1, 1, 1]  # the last two share a folder
    assert list(tmp_path.glob("podsum-*")) == []


def test_a_bad_episode_in_a_batch_fails_alone(episodes, models, tmp_path, monkeypatch):
    def second_is_bad(batch):
        if any(one.episode.id == "1" for one in batch):
            raise BadAudio("injected")

    sizes = sizes_given_to(offline, "summarize_all", monkeypatch, second_is_bad)
    jobs = [Job(tmp_path / episode.id, episode, RECIPE) for episode in episodes[:3]]
    results = summarize_each(jobs, models, batch_tokens=10_000)
    assert [result.status for result in results] == ["ready", "failed", "ready"]
    assert sizes == [3, 1, 1, 1]


def test_without_a_budget_a_result_comes_before_the_next_job_starts(episodes, models, tmp_path):
    jobs = iter([Job(tmp_path / episode.id, episode, RECIPE) for episode in episodes])
    assert next(summarize_each(jobs, models, batch_tokens=0)).id == "0"
    assert next(jobs).episode.id == "1"


def test_by_default_a_gpu_batches_and_a_cpu_does_not():
    assert not fits([1, 1], token_budget(None, "cpu"))
    assert fits([EPISODE_TOKENS] * 16, token_budget(None, "cuda:1"))
    assert not fits([1, 1], token_budget(0, "cuda"))


@given(st.lists(st.integers(1, 3000), min_size=1), st.integers(1, 3000), st.integers(0, 30_000))
def test_a_batch_that_takes_one_more_was_not_full_and_keeps_to_its_budget(batch, more, budget):
    if fits([*batch, more], budget):
        assert not is_full(batch, budget)
        assert sum(batch) + more <= budget
    assert fits([more], budget)


def test_thread_pools_keep_to_the_cpu_limit():
    """joblib reads a cgroup's quota, and this variable stands in for one."""
    code = """
import numpy, threadpoolctl, torch
from podsum.resources import limit_threads
torch.set_num_threads(8), threadpoolctl.threadpool_limits(8)
limit_threads()
print(torch.get_num_threads(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info()))
"""
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment)
    assert set(printed.split()) == {b"1"}
