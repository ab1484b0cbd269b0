import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz import fuzz

from podsum.audio.cores import spread
from podsum.audio.matching import letters
from podsum.audio.recording import Recording
from podsum.errors import BadSetting
from podsum.listening import DRAFT_MODEL, transcribe
from podsum.models.speech import Speech
from podsum.spoken import Span
from podsum.transcripts import read_transcript
from tests.audio.sounds import RATE, music, noise, save, silence


@pytest.fixture(scope="module")
def opening(demo_audio, demo_transcript):
    """The demo's first three cues, and their sound."""
    cues = read_transcript(demo_transcript).cues[:3]
    return cues, Recording(demo_audio).read(Span(0, cues[-1].end + 0.2), RATE)[0]


@pytest.mark.parametrize("language", [None, "en", "tlh"], ids=["detected", "given", "unknown code"])
def test_speech_after_long_music_is_transcribed_on_time(tmp_path, models, opening, language):
    cues, speech = opening
    sound = np.concatenate([music(40, drums=0.2), speech, silence(5)])
    transcript = transcribe(Recording(save(tmp_path / "a.wav", sound)), language, models)
    assert (transcript.language, transcript.origin) == (language or "en", "asr")
    said, heard = (letters(" ".join(c.text for c in each)) for each in (cues, transcript.cues))
    assert fuzz.ratio(said, heard) > 85
    assert transcript.cues[0].start == pytest.approx(40 + cues[0].start, abs=0.15)
    assert transcript.cues[-1].end == pytest.approx(40 + cues[-1].end, abs=0.2)


@pytest.mark.parametrize(
    "sound",
    [silence(40), silence(0.01), noise(40, 0.5), music(40), music(40, 0.4, voices=1, drums=0.3)],
    ids=["silence", "a click", "noise", "chords", "tune and drums"],
)
def test_no_words_are_invented(tmp_path, models, sound):
    assert transcribe(Recording(save(tmp_path / "a.wav", sound)), None, models).cues == ()


def test_a_loop_is_suppressed(models, opening):
    cues, speech = opening
    stuck = np.tile(speech[round(cues[0].start * RATE) :][: round(1.4 * RATE)], 20)
    [words] = models.speech(DRAFT_MODEL).hear([stuck], "en")
    trigrams = [tuple(w.text for w in words[i : i + 3]) for i in range(len(words) - 2)]
    assert words
    assert len(set(trigrams)) > 0.8 * len(trigrams)


def test_a_model_is_converted_once_and_the_folder_serves_as_it_is(tmp_path, monkeypatch, models):
    monkeypatch.setenv("PODSUM_CACHE_DIR", str(tmp_path))
    Speech(DRAFT_MODEL, models.device)
    [folder] = tmp_path.iterdir()
    written = (folder / "model.bin").stat().st_mtime_ns
    Speech(DRAFT_MODEL, models.device)
    assert Speech(str(folder), models.device).knows("de")
    assert list(tmp_path.iterdir()) == [folder]
    assert (folder / "model.bin").stat().st_mtime_ns == written


def test_a_cache_that_cannot_be_written_names_its_setting(tmp_path, monkeypatch, models):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("PODSUM_CACHE_DIR", str(tmp_path / "a file"))
    with pytest.raises(BadSetting, match="PODSUM_CACHE_DIR"):
        Speech(DRAFT_MODEL, models.device)


@pytest.fixture(scope="module")
def on_three_threads(models):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    speech, after = Speech(DRAFT_MODEL, models.device), torch.get_num_threads()
    torch.set_num_threads(before)
    return speech, after


def test_loading_a_model_leaves_torch_its_threads(on_three_threads):
    assert on_three_threads[1] == 3


@given(st.lists(st.integers(), max_size=40))
def test_batches_hold_every_piece_once_and_in_order(on_three_threads, pieces):
    done = on_three_threads[0].in_batches(lambda batch: [(p, len(batch)) for p in batch], pieces)
    assert [piece for piece, _ in done] == pieces
    assert max(sizes := [size for _, size in done] or [0]) - min(sizes) <= 1


def test_threads_that_share_a_recording_each_get_their_own_span(demo_audio):
    recording = Recording(demo_audio)
    spans = [Span(start, start + 2) for start in range(0, 200, 10)]
    together = spread(lambda span: recording.read(span, RATE), spans, threads=4)
    for span, sound in zip(spans, together, strict=True):
        assert np.allclose(sound, recording.read(span, RATE), atol=1e-4)
