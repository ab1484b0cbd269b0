import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import podsum
from podsum.cli import app
from podsum.episode import Episode
from podsum.pipeline import run, summarize
from podsum.recipe import RECIPES
from podsum.spoken import Cue, Transcript, count_words
from podsum.staged import Staged
from podsum.staging import stage

DEFAULT, EXTRACTIVE = RECIPES["default"], RECIPES["extractive"]
GERMAN = """Heute sprechen wir über Bienen und ihren Honig. Ein Volk besteht im Sommer aus
fünfzigtausend Tieren. Die Königin legt jeden Tag bis zu zweitausend Eier. Im Winter wärmen sich die
Bienen gegenseitig in einer dichten Traube. Der Imker erntet den Honig meistens im Juni und Juli.
Viele Obstbäume würden ohne die Bestäubung kaum Früchte tragen. Wilde Wiesen helfen den Insekten
mehr als ein kurzer Rasen."""


@pytest.fixture(scope="module")
def staged(models, demo_audio, demo_transcript):
    episode = Episode(id="demo", audio=str(demo_audio), transcript=str(demo_transcript))
    return stage(episode, DEFAULT, models)


@pytest.fixture(scope="module")
def result(staged, models, tmp_path_factory):
    return summarize(staged, DEFAULT, models, tmp_path_factory.mktemp("demo"))


def from_text(text, models, folder, recipe=EXTRACTIVE):
    episode = Episode(id="text", transcript="inline")
    return run(episode, recipe, models, folder, transcript=Transcript((Cue(text),)))


def test_the_default_summary_names_the_people_and_the_subject(result):
    text = result.summary.text
    assert result.provenance.summary == "abstractive"
    assert 32 <= count_words(text) <= 128
    assert text.endswith(".")
    assert all(word in text for word in ("Nora Pelham", "Thomas Arkwell", "apple"))
    assert [(p.name, p.role) for p in result.people] == [
        ("Nora Pelham", "host"),
        ("Thomas Arkwell", "guest"),
    ]


def test_every_sentence_is_traced_to_the_audio(result, staged):
    spoken = {sentence.text for sentence in staged.sentences}
    for sentence in result.summary.sentences:
        assert sentence.evidence
        assert all(e.text in spoken and 0 <= e.start < e.end for e in sentence.evidence)


def test_the_sponsor_read_is_reported_and_kept_out(result):
    assert result.ads
    assert "Puddlewick" not in result.summary.text + " ".join(result.keywords)
    for advert in result.ads:
        assert all(
            c.end <= advert.start + 0.3 or c.start >= advert.end - 0.3 for c in result.trailer.clips
        )


def test_chapters_start_at_zero_and_have_short_titles(result):
    starts = [chapter.start for chapter in result.chapters]
    assert starts[0] == 0
    assert starts == sorted(set(starts))
    assert all(0 < len(chapter.title) < 40 for chapter in result.chapters)
    assert any("apple" in keyword for keyword in result.keywords)


def test_the_result_tells_how_it_was_made(result):
    assert (result.provenance.transcript, result.provenance.frames) == ("supplied", "computed")
    laps = dict(result.timings)
    assert laps.pop("total") == pytest.approx(sum(laps.values()), abs=0.02)
    assert 40 <= result.trailer.duration_s <= 60


def test_a_staged_episode_survives_its_file(staged, tmp_path):
    staged.save(tmp_path / "staged")
    loaded = Staged.load(tmp_path / "staged", staged.episode)
    np.testing.assert_equal(dataclasses.asdict(loaded), dataclasses.asdict(staged))


def test_without_opensmile_the_job_goes_on_and_says_so(staged, models, tmp_path, monkeypatch):
    monkeypatch.setattr("podsum.staging.compute_frames", lambda *_: None)
    result = run(staged.episode, EXTRACTIVE, models, tmp_path)
    assert result.provenance.frames == "none"
    assert result.trailer


def test_too_few_words_are_skipped(models, tmp_path):
    result = from_text("This is only a test of the microphone.", models, tmp_path)
    assert (result.status, result.summary) == ("skipped", None)
    assert "8 spoken words" in result.reason


def test_another_language_is_quoted_in_that_language_and_marked(models, tmp_path):
    result = from_text(GERMAN, models, tmp_path, DEFAULT)
    assert (result.provenance.language, result.provenance.summary) == ("de", "extractive")
    assert "multilingual" in result.provenance.models["encoder"]
    assert all(s.text in " ".join(GERMAN.split()) for s in result.summary.sentences)
    assert result.summary.sentences[0].evidence[0].start is None
    assert result.chapters == ()


def test_a_transcript_alone_gives_a_summary_and_no_trailer(demo_transcript, tmp_path):
    result = podsum.summarize(transcript=demo_transcript, recipe="extractive", out=tmp_path)
    assert (result.id, result.status, result.trailer) == ("episode", "ready", None)
    assert json.loads((tmp_path / "result.json").read_text()) == result.model_dump(mode="json")


def test_a_manifest_goes_on_past_a_bad_episode_and_exits_1(demo_transcript, tmp_path):
    lines = [
        {"id": "gone", "audio": "gone.mp3"},
        {"id": "../up", "transcript": str(demo_transcript)},
    ]
    (tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, lines)))
    options = ["--recipe", "extractive", "--json", "--out", str(tmp_path / "out")]
    outcome = CliRunner().invoke(
        app, ["summarize", "--manifest", str(tmp_path / "m.jsonl"), *options]
    )
    assert outcome.exit_code == 1
    assert [json.loads(line)["status"] for line in outcome.stdout.splitlines()] == [
        "failed",
        "ready",
    ]
    assert {path.parent.parent for path in tmp_path.rglob("result.json")} == {tmp_path / "out"}


def test_help_loads_no_model_library():
    code = "import sys, podsum, streams.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, cwd=Path.home()
    ).stdout.split()
    assert "typer" in loaded
    assert not {"torch", "transformers", "spacy", "numpy", "boto3", "faust"} & set(loaded)
