"""The short form of `make faults`."""

import json

import pytest

from bench.faults import parse, trial
from streams.embedded import S3Server


@pytest.fixture
def fault_run(apache_kafka, tmp_path, capsys):
    """Gives the exit status and the last line."""
    s3 = S3Server()
    s3.start()

    def run(flags):
        status = trial(parse(flags.split()), apache_kafka, s3, tmp_path)
        return status, json.loads(capsys.readouterr().out.splitlines()[-1])

    yield run
    s3.stop()


def test_a_short_fault_run_loses_nothing_and_gets_nothing_wrong(fault_run):
    status, counts = fault_run("--episodes 40 --faults 8")
    assert (status, counts["lost"], counts["wrong"]) == (0, 0, 0)


def test_acknowledging_early_fails_the_fault_run(fault_run):
    status, counts = fault_run("--episodes 30 --faults 1 --workers 1 --seed 2 --acknowledge-early")
    assert status == 1
    assert counts["lost"] > 0
