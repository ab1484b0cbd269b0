"""Bad input gets an answer that names the cause, and the worker goes on."""

import json

import pytest

from tests.audio.sounds import music, save, silence
from tests.service.deployment import DEMO, SHORT


@pytest.mark.parametrize(
    ("fields", "cause", "reason"),
    [
        ({"transcript": "s3://BUCKET/in/gone.vtt"}, "bad_episode", "gone.vtt does not exist"),
        ({"transcript": "s3://other/in/t.vtt"}, "bad_episode", "PODSUM_S3_SOURCE_BUCKETS"),
        ({"transcript": "s3://BUCKET/../other/t.vtt"}, "bad_episode", "not a valid key"),
        ({"transcript": str(DEMO / "episode.vtt")}, "bad_episode", "no local paths"),
        ({"transcript": (DEMO / "episode.vtt").as_uri()}, "bad_episode", "no local paths"),
        ({"transcript": "http://localhost:PORT/t.vtt"}, "bad_episode", "not a public address"),
        ({"transcript": "s3://BUCKET/in/large.vtt"}, "bad_episode", "limit of 100,000 bytes"),
        ({"audio": "s3://BUCKET/in/empty.mp3"}, "bad_audio", "empty"),
        ({"audio": "s3://BUCKET/in/short.vtt"}, "bad_audio", "not audio"),
        ({"audio": "s3://BUCKET/in/playlist.mp3"}, "bad_audio", "not audio"),
        ({"audio": "s3://BUCKET/in/half.wav"}, "bad_audio", "truncated"),
        ({"recipe": "FOLDER/brief.toml"}, "bad_episode", "has no recipe"),
        ({"transcript": None}, "malformed_event", "needs audio or a transcript"),
        ({"people": 7}, "malformed_event", "people"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_episode_fails_with_a_reason_and_a_dead_letter(
    service, web, clip, id, fields, cause, reason
):
    service.put("in/empty.mp3", b"")
    service.put("in/half.wav", clip.read_bytes()[: clip.stat().st_size // 2])
    service.put("in/large.vtt", SHORT * 200)
    service.put("in/playlist.mp3", f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{web.url}/a.ts")
    text = (
        json.dumps(fields).replace("BUCKET", service.bucket).replace("PORT", str(web.server_port))
    )
    service.submit(id, **json.loads(text.replace("FOLDER", str(service.folder))))
    assert reason in service.result(id, status="failed")["reason"]
    service.quiet()
    (letter,) = service.seen("dead-letters", id)
    assert (letter.value["cause"], web.asked) == (cause, [])


def test_too_few_words_are_skipped_without_a_dead_letter(service, id):
    service.submit(id, transcript=service.put("in/few.txt", "Hello. Goodbye."))
    result = service.result(id, status="skipped")
    service.quiet()
    assert "words" in result["reason"]
    assert (result["summary"], service.seen("dead-letters", id)) == (None, [])


@pytest.mark.parametrize("sound", [silence(20), music(20, drums=0.2)], ids=["silence", "music"])
def test_silence_and_music_alone_are_skipped_with_no_text(service, id, tmp_path, sound):
    audio = service.put(f"in/{id}.wav", save(tmp_path / "a.wav", sound).read_bytes())
    service.submit(id, audio=audio, transcript=None)
    result = service.result(id)
    service.quiet()
    assert (result["status"], result["summary"], result["trailer"]) == ("skipped", None, None)
    assert "0 spoken words" in result["reason"]
    assert service.seen("dead-letters", id) == []


def test_poison_becomes_dead_letters_and_spares_the_episode_with_its_key(service, id):
    service.submit(id)
    service.quiet()
    before = len(service.seen("dead-letters"))
    poison = [b"", b"\xff\xfe\x00", b"{", b"null", b"[]", b"[" * 50_000, b" " * 300_000, b"{}"]
    for value in poison:
        service.send(id, value)
    service.send(id, b"{}", "staged")
    service.send(None, None)
    service.quiet()
    letters = service.seen("dead-letters")[before:]
    assert [letter.value["cause"] for letter in letters] == ["malformed_event"] * (len(poison) + 2)
    assert [seen.value["status"] for seen in service.seen("summaries", id)] == ["ready"]


@pytest.mark.parametrize(("call", "kind"), [("stage", "die"), ("summarize", "raise")])
def test_an_episode_that_breaks_the_model_process_is_tried_a_bounded_number_of_times(
    service, id, fault, call, kind
):
    crash = fault(call, kind)
    service.submit(id, title=crash.title)
    reason = service.result(id, status="failed")["reason"]
    assert "after 2 attempts" in reason
    assert {"die": "signal 9", "raise": "MemoryError"}[kind] in reason
    service.quiet()
    (letter,) = service.seen("dead-letters", id)
    assert (letter.value["role"], letter.value["cause"]) == (call, "attempts_exhausted")
    assert len(crash.hits) == 2


def test_signed_urls_are_kept_nowhere_and_still_replay(service, command, web, id):
    web.down = True
    url = f"{web.url}/t.vtt?Signature=hush1".replace("//", "//me:hush2@")
    service.submit(id, transcript=url)
    assert "503" in service.result(id, status="failed")["reason"]
    service.quiet()
    assert service.seen("dead-letters", id)[0].value["cause"] == "source_unreachable"

    web.down = False
    assert id in command(service, "replay", "--cause", "source_unreachable")[1]
    assert id not in command(service, "replay", "--cause", "bad_audio")[1]
    assert command(service, "replay", "--id", id, "--send")[0] == 0
    service.result(id, status="ready")
    assert web.asked[-1] == "/t.vtt?Signature=hush1"
    assert id not in command(service, "replay")[1]

    topics = [f"{service.name}.{name}" for name in ("staged", "summaries", "dead-letters")]
    kept = [message.value() for topic in topics for message in service.cluster.read(topic)]
    kept += [service.get(key)["Body"].read() for key in service.keys("podsum/") if id in key]
    assert b"hush" not in b"".join([*kept, service.worker.log.read_bytes()])
