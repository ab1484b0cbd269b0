"""An episode's audio file, decoded only where it is asked for."""

import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from threading import Lock

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from podsum.errors import BadAudio
from podsum.limits import DEFAULT_LIMITS, Limits
from podsum.spoken import Span

Samples = NDArray[np.float32]

# Demuxers that read one file. Playlists (hls, concat, dash) would open whatever they name.
_DEMUXERS = "mp3,aac,mov,ogg,flac,wav,w64,aiff,caf,matroska,avi,asf,flv,mpeg,mpegts"
_FORMATS = "MP3, M4A, AAC, Ogg, Opus, FLAC, WAV, AIFF or a video file"

# Room for 24 bytes a packet. FFmpeg thins a larger index until it has nothing of the first hours.
_INDEX_BYTES = 2**27

# A decoder needs earlier packets before its output is right (MP3's bit reservoir).
_LEAD_IN_S = 0.5
# A seek into an Ogg file's last page, which may be this long, gives its packets wrong times.
_LAST_PAGE_S = 16
# A smaller jump between two frames' times is a container's rounding.
_JUMP_S = 0.03

# A WAV that was written to a pipe states 0, or about 2 or 4 GiB, in place of its size.
_PLACEHOLDER_BYTES = 0x7FFF_0000
_OGG_HEADER_BYTES = 27  # the last of them counts the one-byte segment sizes that follow
_OGG_PAGE_BYTES = _OGG_HEADER_BYTES + 255 + 255 * 255


class Recording:
    """Holds the file open, so that one seek index serves every read. Threads take turns."""

    def __init__(self, path: str | Path, limits: Limits = DEFAULT_LIMITS) -> None:
        self.path = Path(path)
        self._container = _open(self.path, limits)
        self._close = weakref.finalize(self, self._container.close)
        stream = self._container.streams.best("audio")
        if not isinstance(stream, av.AudioStream) or stream.codec_context is None:
            raise BadAudio(f"{self.path.name} has no sound track that can be decoded")
        self._stream = stream
        self._turn = Lock()
        self._tick_s = float(stream.time_base or 1)
        self._zero_s = (self._container.start_time or 0) / av.time_base
        self.seconds = self._measure(limits.audio_seconds)
        self._check_whole()

    def close(self) -> None:
        self._close()

    def read(self, span: Span, rate: int, channels: int = 1) -> Samples:
        """The span as (channels, samples), mono or stereo. What lies past the end is left off."""
        first = round(span.start * rate)
        length = max(0, round(min(span.end, self.seconds) * rate) - first)
        samples = np.zeros((channels, length), np.float32)
        if not length:
            return samples
        with self._turn:
            for start_s, piece in self._convert(self._decode(span), rate, channels):
                at = round(start_s * rate) - first
                low, high = max(at, 0), min(at + piece.shape[1], length)
                if low < high:
                    samples[:, low:high] = piece[:, low - at : high - at]
        return np.nan_to_num(samples, copy=False, posinf=0, neginf=0)

    def _packets(self, from_s: float) -> Iterator["av.Packet[av.AudioStream]"]:
        """Packets from `from_s` or earlier. A file that cannot seek there is read from its top."""
        try:
            try:
                if from_s > 0:
                    ticks = round((from_s + self._zero_s) / self._tick_s)
                    self._container.seek(ticks, stream=self._stream)
                else:
                    self._rewind()
            except av.FFmpegError:
                self._rewind()
            yield from self._container.demux(self._stream)
        except av.FFmpegError as error:
            raise BadAudio(
                f"{self.path.name} is damaged ({error.strerror}); export and send it again"
            ) from error

    def _rewind(self) -> None:
        self._container.seek(min(0, self._stream.start_time or 0), stream=self._stream)

    def _measure(self, limit_s: float) -> float:
        """The end of the last packet. A variable-rate MP3's stated length may be a guess."""
        end_s = 0.0
        for from_s in (limit_s, self._stated_s() - 2, 0):
            for packet in self._packets(min(from_s, limit_s)):
                if packet.pts is not None:
                    ticks = packet.pts + (packet.duration or 0)
                    end_s = max(end_s, ticks * self._tick_s - self._zero_s)
                if end_s > limit_s + _LEAD_IN_S:
                    raise BadAudio(
                        f"{self.path.name} is longer than the limit of {limit_s / 3600:g} hours"
                    )
            if end_s > 0:
                return end_s
        raise BadAudio(f"{self.path.name} holds no sound; export and send it again")

    def _stated_s(self) -> float:
        if ticks := self._stream.duration:
            return ticks * self._tick_s
        alone = len(self._container.streams) == 1
        return (self._container.duration or 0) / av.time_base if alone else 0

    def _check_whole(self) -> None:
        size = self.path.stat().st_size
        stated_s, demuxer = self._stated_s(), self._container.format.name
        if demuxer == "ogg" and _ends_inside_a_page(self.path):
            raise BadAudio(
                f"{self.path.name} is truncated: it breaks off after {self.seconds:.0f} s;"
                " send the whole file again"
            )
        if demuxer == "wav":  # FFmpeg drops a stated length that the file is too small for
            stated_s = max(stated_s, self.seconds * _riff_size(self.path) / size)
        if demuxer in ("mp3", "aac"):
            # A length that was guessed from the bit rate promises no more bytes than there are.
            stated_bytes = stated_s * (self._stream.bit_rate or 0) / 8
            if stated_bytes < 1.02 * size:
                return
        if self.seconds < 0.98 * stated_s - 1:
            raise BadAudio(
                f"{self.path.name} is truncated: it holds {self.seconds:.0f} s of the"
                f" {stated_s:.0f} s that its header states; send the whole file again"
            )

    def _decode(self, span: Span) -> Iterator[tuple[float, av.AudioFrame]]:
        """Timed frames that cover the span. Like a player, it skips a damaged packet."""
        sound = damaged = 0
        for packet in self._packets(min(span.start - _LEAD_IN_S, self.seconds - _LAST_PAGE_S)):
            if packet.pts is not None:
                packet_s = packet.pts * self._tick_s - self._zero_s
                if packet_s > span.end + _LEAD_IN_S:
                    break
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                damaged += 1
                continue
            for frame in frames:
                sound += 1
                if frame.pts is not None:
                    yield frame.pts * self._tick_s - self._zero_s, frame
        if damaged > sound:
            raise BadAudio(
                f"{self.path.name} cannot be decoded near {span.start:.0f} s: it is damaged or"
                " copy-protected; export and send it again"
            )

    @staticmethod
    def _convert(
        frames: Iterable[tuple[float, av.AudioFrame]], rate: int, channels: int
    ) -> Iterator[tuple[float, Samples]]:
        """Resample each unbroken run of one format. An inserted advert may have another."""
        run: _Run | None = None
        for start_s, frame in frames:
            if run is None or not run.goes_on_with(start_s, frame):
                if run is not None:
                    yield from run.feed(None)
                run = _Run(start_s, frame, rate, channels)
            yield from run.feed(frame)
        if run is not None:
            yield from run.feed(None)


class _Run:
    """Frames of one format that follow each other, on their way through one resampler."""

    def __init__(self, start_s: float, frame: av.AudioFrame, rate: int, channels: int) -> None:
        self._shape = _shape(frame)
        self._rate = rate
        self._in_s = start_s
        self._out = round(start_s * rate)
        self._resampler = av.AudioResampler(
            "fltp",
            "mono" if channels == 1 else "stereo",
            rate,
            frame_size=rate,
            threads=1,
            options={"rematrix_maxval": "1"},  # a mix of channels is no louder than each
        )

    def goes_on_with(self, start_s: float, frame: av.AudioFrame) -> bool:
        return abs(start_s - self._in_s) < _JUMP_S and _shape(frame) == self._shape

    def feed(self, frame: av.AudioFrame | None) -> Iterator[tuple[float, Samples]]:
        """Timed pieces of output. None flushes the resampler."""
        if frame is not None:
            self._in_s += frame.samples / frame.sample_rate
        for piece in self._resampler.resample(frame):
            yield self._out / self._rate, piece.to_ndarray().astype(np.float32, copy=False)
            self._out += piece.samples


def _shape(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.layout.name, frame.format.name


def _riff_size(path: Path) -> int:
    """The size that a WAV file states for itself, or 0 if it does not know."""
    with path.open("rb") as file:
        header = file.read(8)
    size = int.from_bytes(header[4:], "little")
    return size if header.startswith(b"RIFF") and size < _PLACEHOLDER_BYTES else 0


def _ends_inside_a_page(path: Path) -> bool:
    """Ogg states no length, and Android leaves the end-of-stream flag off whole files."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _OGG_PAGE_BYTES))
        tail = file.read()
    page = tail[max(0, tail.rfind(b"OggS\0")) :]
    if len(page) < _OGG_HEADER_BYTES:
        return True
    body_at = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
    return len(page) < body_at + sum(page[_OGG_HEADER_BYTES:body_at])


def _open(path: Path, limits: Limits) -> InputContainer:
    if not path.is_file():
        raise BadAudio(f"there is no audio file at {path}")
    size = path.stat().st_size
    if size == 0:
        raise BadAudio(f"{path.name} is empty; send the file again")
    if size > limits.audio_bytes:
        raise BadAudio(f"{path.name} has {size:,} bytes, over the limit of {limits.audio_bytes:,}")
    try:
        return av.open(
            f"file:{path}",  # so that a colon in a name is not taken for a protocol
            container_options={
                "format_whitelist": _DEMUXERS,
                "protocol_whitelist": "file",
                "indexmem": str(_INDEX_BYTES),
            },
            metadata_errors="ignore",
        )
    except av.error.PermissionError as error:
        raise BadAudio(f"there is no permission to read {path}") from error
    except av.FFmpegError as error:
        raise BadAudio(
            f"{path.name} is not audio, or is truncated; send the whole episode as {_FORMATS}"
        ) from error
