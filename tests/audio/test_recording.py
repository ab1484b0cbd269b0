import gc
import os

import av
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from podsum.audio.recording import Recording
from podsum.errors import BadAudio
from podsum.limits import Limits
from podsum.spoken import Span

RATE = 16_000
NO_SEEK_TABLE = {"write_xing": "0"}


def beeps(seconds, times, rate):
    """Silence with a tenth of a second of tone at each time."""
    sound = np.zeros(round(seconds * rate), np.float32)
    tone = 0.5 * np.sin(2 * np.pi * 880 * np.arange(rate // 10) / rate)
    for time in times:
        sound[round(time * rate) :][: len(tone)] = tone
    return sound


def write(path, sound, rate, codec, layout="mono", muxer=None, variable=False, picture=None):
    with av.open(str(path), "w", options=muxer or {}) as file:
        if picture:
            video = file.add_stream(picture, rate=1, width=16, height=16)
            video.pix_fmt = "rgb24" if picture == "png" else "yuv420p"
        stream = file.add_stream(codec, rate=rate, layout=layout)
        if variable:
            stream.options = {"flags": "+qscale", "global_quality": "590", "compression_level": "9"}
        if picture:
            still = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), format="rgb24")
            file.mux([*video.encode(still), *video.encode(None)])
        packed = np.repeat(sound, av.AudioLayout(layout).nb_channels)[None]
        frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def heard_at(recording, span):
    return span.start + np.argmax(np.abs(recording.read(span, RATE)[0]) > 0.1) / RATE


@pytest.mark.parametrize(
    ("name", "codec", "rate", "more"),
    [
        ("a.mp3", "libmp3lame", 44_100, {"layout": "stereo"}),
        ("cover.mp3", "libmp3lame", 22_050, {"picture": "png", "variable": True}),
        ("a.m4a", "aac", 32_000, {}),
        ("a.ogg", "flac", 11_025, {}),
        ("a.opus", "libopus", 48_000, {}),
        ("a.webm", "libopus", 48_000, {}),
        ("a.flac", "flac", 96_000, {"layout": "5.1"}),
        ("a.wav", "pcm_s24le", 8_000, {"layout": "10 channels"}),
        ("a.aiff", "pcm_s16be", 8_000, {}),
        ("video.mp4", "aac", 24_000, {"picture": "mpeg4"}),
        ("video.mkv", "flac", 24_000, {"picture": "mpeg4"}),
    ],
)
def test_every_format_is_cut_on_time_in_any_order(tmp_path, name, codec, rate, more):
    path = write(tmp_path / name, beeps(12, [0.2, 5, 11.5], rate), rate, codec, **more)
    recording = Recording(path)
    assert recording.seconds == pytest.approx(12, abs=0.1)
    for span, time in [(Span(11, 13), 11.5), (Span(0, 1), 0.2), (Span(4.9, 6), 5)]:
        assert heard_at(recording, span) == pytest.approx(time, abs=0.005)
    assert recording.read(Span(1, 3), 44_100, channels=2).shape == (2, 88_200)


def test_a_late_cut_in_a_variable_rate_mp3_without_a_seek_table_lands_within_50_ms(tmp_path):
    sound = beeps(300, [290], 32_000)
    sound[60 * 32_000 : 200 * 32_000] = np.random.default_rng(0).normal(0, 0.1, 140 * 32_000)
    path = write(
        tmp_path / "a.mp3", sound, 32_000, "libmp3lame", muxer=NO_SEEK_TABLE, variable=True
    )
    with av.open(str(path)) as file:
        assert abs(file.duration / av.time_base - 300) > 30, "the stated length is a bad guess"
    recording = Recording(path, Limits(audio_seconds=301))
    assert recording.seconds == pytest.approx(300, abs=0.1)
    assert heard_at(recording, Span(289, 291)) == pytest.approx(290, abs=0.05)


def test_an_inserted_advert_may_have_another_rate_and_channel_count(tmp_path):
    parts = [
        write(tmp_path / "part.mp3", beeps(4, [2], rate), rate, "libmp3lame", layout, muxer)
        .read_bytes()
        for muxer in [NO_SEEK_TABLE | {"id3v2_version": "0"}]
        for rate, layout in [(44_100, "stereo"), (48_000, "mono"), (44_100, "stereo")]
    ]  # fmt: skip
    (tmp_path / "joined.mp3").write_bytes(b"".join(parts))
    loud = np.abs(Recording(tmp_path / "joined.mp3").read(Span(0, 12), RATE)[0]) > 0.1
    assert set(np.flatnonzero(loud) // RATE) == {2, 6, 10}


def test_a_cut_in_the_last_page_of_an_ogg_vorbis_file_is_on_time(tmp_path):
    soundfile = pytest.importorskip("soundfile")  # PyAV has no Vorbis encoder for mono
    soundfile.write(tmp_path / "a.ogg", beeps(28, [27.5], RATE), RATE, subtype="VORBIS")
    assert heard_at(Recording(tmp_path / "a.ogg"), Span(27, 28)) == pytest.approx(27.5, abs=0.05)


def test_stereo_is_no_louder_as_mono(tmp_path):
    path = write(tmp_path / "a.wav", beeps(1, [0.2], RATE), RATE, "pcm_f32le", "stereo")
    assert Recording(path).read(Span(0, 1), RATE).max() == pytest.approx(0.5, abs=0.01)


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    sound = np.random.default_rng(0).uniform(-0.5, 0.5, 20 * RATE).astype(np.float32)
    path = write(tmp_path_factory.mktemp("noise") / "a.mp3", sound, RATE, "libmp3lame")
    recording = Recording(path)
    return recording, recording.read(Span(0, 20), RATE)


@given(start=st.integers(0, 21 * RATE), length=st.integers(1, RATE))
def test_a_span_is_that_slice_of_the_whole(noise, start, length):
    recording, whole = noise
    end = min(start + length, 20 * RATE) if start < 20 * RATE else start + length
    part = recording.read(Span(start / RATE, end / RATE), RATE)
    expected = whole[:, start:end]
    np.testing.assert_allclose(part[:, : expected.shape[1]], expected, atol=1e-4)
    assert part.shape[1] <= end - start


def test_content_decides_the_format_and_any_name_will_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write(tmp_path / "a.wav", beeps(2, [1], RATE), RATE, "pcm_s16le")
    path.rename(tmp_path / "Ep:1 100%d é.mp3")
    assert Recording("Ep:1 100%d é.mp3").seconds == 2


@pytest.mark.parametrize(
    ("name", "codec", "more", "reason"),
    [
        ("a.mp3", "libmp3lame", {}, "truncated: it holds 10 s of the 20 s"),
        ("a.mp3", "libmp3lame", {"variable": True}, "truncated: it holds 10 s of the 20 s"),
        ("a.flac", "flac", {}, "truncated: it holds 10 s of the 20 s"),
        ("a.m4a", "aac", {}, "truncated"),
        ("a.m4a", "aac", {"muxer": {"movflags": "faststart"}}, "truncated"),
        ("a.webm", "libopus", {}, "truncated"),
        ("a.wav", "pcm_s16le", {}, "truncated: it holds 10 s of the 20 s"),
        ("a.wav", "pcm_s16le", {"muxer": {"rf64": "always"}}, "truncated: it holds 10 s"),
        ("a.aiff", "pcm_s16be", {}, "truncated: it holds 10 s of the 20 s"),
        ("a.ogg", "flac", {}, "truncated: it breaks off after 9 s"),
        ("a.opus", "libopus", {}, "truncated: it breaks off after 9 s"),
    ],
)
def test_half_a_file_is_refused_as_truncated(tmp_path, noise, name, codec, more, reason):
    path = write(tmp_path / name, noise[1][0], RATE, codec, **more)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(BadAudio, match=reason):
        Recording(path)


@pytest.mark.parametrize("size", [0, 0x7FFF_0000, 0x7FFF_F000, 0x8000_0000, 0xFFFF_FFFF], ids=hex)
def test_a_streamed_wav_with_a_placeholder_for_its_size_is_whole(tmp_path, noise, size):
    path = write(tmp_path / "a.wav", noise[1][0], RATE, "pcm_s16le")
    data = bytearray(path.read_bytes())
    for at in (4, data.index(b"data") + 4):
        data[at : at + 4] = size.to_bytes(4, "little")
    path.write_bytes(data)
    assert Recording(path).seconds == 20


@pytest.fixture(scope="module")
def opus(tmp_path_factory, noise):
    return write(tmp_path_factory.mktemp("opus") / "a.opus", noise[1][0], RATE, "libopus")


@given(kept=st.floats(0.2, 0.9999))
def test_an_ogg_file_that_is_cut_inside_any_page_is_refused(opus, kept):
    data, cut = opus.read_bytes(), opus.with_name("cut.opus")
    size = int(kept * len(data))
    assume(b"OggS" not in data[size - 4 : size + 4])
    cut.write_bytes(data[:size])
    with pytest.raises(BadAudio, match="truncated"):
        Recording(cut)


@pytest.mark.parametrize("tail", [b"", b"TAG" + bytes(125)], ids=["nothing", "a tag"])
def test_an_ogg_file_needs_no_end_of_stream_flag_and_may_have_a_tail(opus, tmp_path, tail):
    data = opus.read_bytes()
    (tmp_path / "a.opus").write_bytes(data[: data.rindex(b"OggS")] + tail)
    assert Recording(tmp_path / "a.opus").seconds > 18


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "no audio file"),
        (b"", "is empty"),
        (b"<html><body>404 Not Found</body></html>" * 99, "is not audio"),
        (np.random.default_rng(0).bytes(50_000), "is not audio"),
    ],
    ids=["missing", "empty", "web page", "random bytes"],
)
def test_what_is_not_audio_is_refused_with_the_reason(tmp_path, content, reason):
    if content is not None:
        (tmp_path / "a.mp3").write_bytes(content)
    with pytest.raises(BadAudio, match=reason):
        Recording(tmp_path / "a.mp3")


def test_a_silent_film_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        video = file.add_stream("mpeg4", rate=1, width=16, height=16)
        file.mux([*video.encode(av.VideoFrame(16, 16, "yuv420p")), *video.encode(None)])
    with pytest.raises(BadAudio, match="no sound track"):
        Recording(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "playlist"),
    [
        ("a.mp3", "ffconcat version 1.0\nfile other.mp3\nduration 2\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_disguised_as_audio_opens_nothing(tmp_path, name, playlist):
    write(tmp_path / "other.mp3", beeps(2, [1], RATE), RATE, "libmp3lame")
    (tmp_path / name).write_text(playlist)
    with av.open(str(tmp_path / name)) as unguarded:
        assert unguarded.streams.audio
    with pytest.raises(BadAudio, match="is not audio"):
        Recording(tmp_path / name)


@pytest.mark.parametrize("limits", [Limits(audio_seconds=10), Limits(audio_bytes=1_000)])
def test_audio_past_a_limit_is_refused(noise, limits):
    with pytest.raises(BadAudio, match="the limit of"):
        Recording(noise[0].path, limits)


def test_a_dropped_recording_leaves_no_file_open(noise):
    gc.disable()
    try:
        before = len(os.listdir("/dev/fd"))  # noqa: PTH208
        for _ in range(5):
            Recording(noise[0].path).read(Span(1, 2), RATE)
        assert len(os.listdir("/dev/fd")) <= before  # noqa: PTH208
    finally:
        gc.enable()
