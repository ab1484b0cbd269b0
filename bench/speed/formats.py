"""One transcript, written for each of podsum's readers."""

import html
import json
from collections.abc import Iterator, Sequence

from podsum.spoken import Cue
from podsum.transcripts.clock import format_time as clock
from podsum.transcripts.writers import to_podcast_json, to_webvtt


def _words(cues: Sequence[Cue]) -> Iterator[tuple[str, float, float]]:
    for cue in cues:
        words = cue.text.split()
        step = (cue.end - cue.start) / len(words)
        for place, word in enumerate(words):
            yield word, round(cue.start + place * step, 3), round(cue.start + (place + 1) * step, 3)


def _ms(seconds: float) -> int:
    return round(1000 * seconds)


def _name(cue: Cue) -> str:
    return cue.speaker or "Host"


def srt(cues):
    def times(cue: Cue) -> str:
        return f"{clock(cue.start)} --> {clock(cue.end)}".replace(".", ",")

    return "".join(f"{n}\n{times(c)}\n{_name(c)}: {c.text}\n\n" for n, c in enumerate(cues, 1))


def plain(cues):
    return "".join(f"[{clock(c.start)[:8]}] {_name(c)}: {c.text}\n" for c in cues)


def podcast_html(cues):
    return "".join(
        f"<cite>{html.escape(_name(c))}:</cite>\n<time>{clock(c.start)[:8]}</time>\n"
        f"<p>{html.escape(c.text)}</p>\n"
        for c in cues
    )


def podlove_xml(cues):
    speeches = "".join(
        f"<pst:speech><pst:speaker>{html.escape(_name(c))}</pst:speaker>"
        f'<pst:item start="{clock(c.start)}" end="{clock(c.end)}">{html.escape(c.text)}</pst:item>'
        "</pst:speech>\n"
        for c in cues
    )
    namespace = "http://podlove.org/simple-transcripts"
    return f'<pst:transcripts xmlns:pst="{namespace}">\n{speeches}</pst:transcripts>'


def whisper_tsv(cues):
    return "start\tend\ttext\n" + "".join(f"{_ms(c.start)}\t{_ms(c.end)}\t{c.text}\n" for c in cues)


def podlove_json(cues):
    return [
        {"start": clock(c.start), "start_ms": _ms(c.start), "end": clock(c.end)}
        | {"end_ms": _ms(c.end), "voice": _name(c), "text": c.text}
        for c in cues
    ]


def whisper(cues):
    def words(cue: Cue) -> list[dict]:
        return [{"word": f" {w}", "start": start, "end": end} for w, start, end in _words([cue])]

    return {
        "segments": [
            {"start": c.start, "end": c.end, "text": c.text, "words": words(c)} for c in cues
        ]
    }


def whisper_cpp(cues):
    lines = [{"offsets": {"from": _ms(c.start), "to": _ms(c.end)}, "text": c.text} for c in cues]
    return {"transcription": lines}


def aws(cues):
    items = [
        {"start_time": str(start), "end_time": str(end), "type": "pronunciation"}
        | {"alternatives": [{"content": word}]}
        for word, start, end in _words(cues)
    ]
    turns = [
        {"start_time": str(c.start), "end_time": str(c.end), "speaker_label": _name(c)}
        for c in cues
    ]
    return {"results": {"transcripts": [], "speaker_labels": {"segments": turns}, "items": items}}


def deepgram(cues):
    words = [{"word": word, "start": start, "end": end} for word, start, end in _words(cues)]
    return {"results": {"channels": [{"alternatives": [{"words": words}]}]}}


def google(cues):
    def words(cue: Cue) -> list[dict]:
        return [{"startTime": f"{a}s", "endTime": f"{b}s", "word": w} for w, a, b in _words([cue])]

    return {
        "results": [{"alternatives": [{"transcript": c.text, "words": words(c)}]} for c in cues]
    }


def assemblyai(cues):
    words = [
        {"text": w, "start": _ms(a), "end": _ms(b), "confidence": 1} for w, a, b in _words(cues)
    ]
    return {"status": "completed", "language_code": "en_us", "words": words}


_WRITERS = {"webvtt": to_webvtt, "podcast_json": to_podcast_json} | {
    writer.__name__: writer
    for writer in (
        *(srt, plain, podcast_html, podlove_xml, podlove_json, whisper, whisper_tsv, whisper_cpp),
        *(aws, deepgram, google, assemblyai),
    )
}
FORMATS = tuple(_WRITERS)


def written(name: str, cues: Sequence[Cue]) -> str:
    document = _WRITERS[name](cues)
    return document if isinstance(document, str) else json.dumps(document)
