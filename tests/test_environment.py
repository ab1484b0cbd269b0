"""The limits are set in the same way with and without the service."""

import json

import pytest
from typer.testing import CliRunner

from podsum.cli import app
from podsum.errors import BadEpisode, BadSetting


def run(*arguments, **environment):
    return CliRunner().invoke(app, list(map(str, arguments)), env=environment)


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("PODSUM_MAX_AUDIO_SECONDS", "36", "limit of 0.01 hours"),
        ("PODSUM_MAX_AUDIO_BYTES", "1000", "limit of 1,000"),
        ("PODSUM_MAX_TRANSCRIPT_BYTES", "200", "limit of 200 bytes"),
    ],
)
def test_summarize_keeps_to_a_limit_that_is_set(
    demo_audio, demo_transcript, tmp_path, name, value, reason
):
    flags = ["--transcript", demo_transcript, "--recipe", "extractive", "--out", tmp_path]
    outcome = run("summarize", demo_audio, *flags, "--json", **{name: value})
    assert outcome.exit_code == 1
    assert reason in json.loads(outcome.stdout)["reason"]


@pytest.mark.parametrize("command", ["transcript", "summarize --feed"])
def test_transcripts_and_feeds_keep_to_it_too(demo_transcript, command):
    error = run(*command.split(), demo_transcript, PODSUM_MAX_TRANSCRIPT_BYTES="200").exception
    assert isinstance(error, BadEpisode)
    assert "limit of 200 bytes" in str(error)


def test_a_wrong_limit_is_named(demo_audio):
    error = run("summarize", demo_audio, PODSUM_MAX_AUDIO_BYTES="2GB").exception
    assert isinstance(error, BadSetting)
    assert "PODSUM_MAX_AUDIO_BYTES" in str(error)
