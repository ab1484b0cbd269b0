import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.speed.episodes import DENSE_WORDS, Shelf
from bench.speed.formats import FORMATS, written
from bench.speed.meter import Meter, time_command
from bench.speed.rows import faster
from bench.speed.word_errors import compare, words_of
from podsum.audio.recording import Recording
from podsum.audio.spot_check import on_time
from podsum.listening import DRAFT_MODEL
from podsum.spoken import Span
from podsum.transcripts import read_transcript

SCRIPT = "Bees dance to talk. Ants don't. They leave 1,000 trails."


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    return Shelf(None, tmp_path_factory.mktemp("bench"))


def test_a_long_episode_repeats_no_sentence_and_keeps_to_its_audio(shelf, models):
    episode = shelf.hours(1)
    cues, recording = read_transcript(episode.transcript).cues, Recording(episode.audio)
    assert recording.seconds == pytest.approx(shelf.hour_s, rel=0.002)
    texts = [cue.text for cue in cues if len(cue.text.split()) > 2]
    assert len(set(texts)) > 0.9 * len(texts)
    last = [cue for cue in cues if len(cue.text.split()) > 12][-2:]
    claims = [(cue.text, Span(cue.start, cue.end)) for cue in last]
    assert on_time(recording, claims, "en", models.speech(DRAFT_MODEL)) == [True, True]


def test_the_dense_hour_has_its_words(shelf):
    cues = read_transcript(shelf.dense().transcript).cues
    assert sum(len(cue.text.split()) for cue in cues) == pytest.approx(DENSE_WORDS, rel=0.01)
    assert cues[-1].end == pytest.approx(3600, rel=0.01)


@pytest.mark.parametrize("name", FORMATS)
def test_each_reader_is_timed_on_the_same_words(tmp_path, demo_transcript, name):
    cues = read_transcript(demo_transcript).cues
    (tmp_path / "upload").write_text(written(name, cues), encoding="utf-8")
    read = read_transcript(tmp_path / "upload").cues
    assert " ".join(cue.text for cue in read) == " ".join(cue.text for cue in cues)
    assert read[-1].start == pytest.approx(cues[-1].start, abs=10)


def test_word_errors_are_counted_on_the_chosen_words_of_both_transcripts():
    heard = ["Peas dance to walk.", "ants dont", "They leave 1000 long trails"]
    other = "Bees dance to talk. Ants don't. They have tails."
    assert compare(SCRIPT, heard, [0], other) == {"words": 4, "podsum": 50, "baseline": 0}
    assert compare(SCRIPT, heard, [1], other) == {"words": 2, "podsum": 0, "baseline": 0}
    assert compare(SCRIPT, heard, [2], other) == {"words": 4, "podsum": 25, "baseline": 75}


@given(st.sets(st.integers(0, 9), max_size=9))
def test_every_word_that_is_left_out_counts(dropped):
    heard = " ".join(word for at, word in enumerate(words_of(SCRIPT)) if at not in dropped)
    found = compare(SCRIPT, [heard], [0], SCRIPT)
    assert found == {"words": 10, "podsum": 10 * len(dropped), "baseline": 0}


def test_a_ratio_just_under_its_target_is_a_miss():
    assert faster("", {"seconds": 10}, {"seconds": 80}, "", 8).met
    assert not faster("", {"seconds": 10.01}, {"seconds": 80}, "", 8).met


def test_memory_counts_child_processes():
    with Meter() as alone:
        pass
    code = "held = b'x' * 300_000_000; print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        child.stdout.readline()
        with Meter() as both:
            pass
        child.communicate(b"\n")
    assert both.figures["peak_gb"] > alone.figures["peak_gb"] + 0.25


def test_a_command_that_fails_gets_no_time(tmp_path):
    with pytest.raises(RuntimeError, match="cannot open"):
        time_command("transcript", tmp_path / "missing.vtt")
