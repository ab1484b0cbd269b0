"""compose.yaml as Docker Compose reads it. No container is started."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import boto3
import pytest
import yaml

from streams.embedded import S3Server, only
from streams.settings import read_settings, unknown_variables
from tests.deploy.dockerfile import DOCKERFILE, read_stages
from tests.deploy.programs import need


@pytest.fixture(scope="module")
def project():
    file = DOCKERFILE.with_name("compose.yaml")
    command = [need("docker-compose"), "--file", file, "config", "--format", "json"]
    return json.loads(subprocess.check_output(command))


@pytest.fixture
def settings(project, monkeypatch):
    monkeypatch.delenv("PODSUM_TEST_DATA", raising=False)
    with only(project["services"]["worker"]["environment"]):
        assert unknown_variables() == []
        return read_settings()


def test_the_worker_is_set_for_this_broker_and_may_drain(project, settings):
    services = project["services"]
    (broker,) = settings.kafka_brokers
    assert f"://{broker}," in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    minutes, seconds = divmod(int(settings.drain_s) + 15, 60)
    assert services["worker"]["stop_grace_period"] == f"{minutes}m{seconds}s"
    assert services["worker"]["build"]["args"].keys() <= read_stages()[0].arguments.keys()


def test_the_bucket_is_made_once_however_often_the_stack_starts(project, settings):
    _, *arguments = project["services"]["bucket"]["entrypoint"]
    s3 = S3Server()
    s3.start()
    try:
        with only(s3.environment):
            for _ in range(2):
                subprocess.run([sys.executable, *arguments], env=os.environ, check=True)
            assert boto3.client("s3").head_bucket(Bucket=settings.s3_bucket)
    finally:
        s3.stop()


def test_nothing_is_published_beyond_loopback(project):
    ports = [port for service in project["services"].values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_prometheus_scrapes_the_worker_and_loads_the_alerts(project, settings, tmp_path):
    service = project["services"]["prometheus"]
    (config,), (rules,) = service["configs"], service["volumes"]
    content = project["configs"][config["source"]]["content"]
    shutil.copy(rules["source"], tmp_path / Path(rules["target"]).name)
    (tmp_path / "prometheus.yml").write_text(content)
    command = [need("promtool"), "check", "config", tmp_path / "prometheus.yml"]
    assert "1 rule files found" in subprocess.check_output(command, text=True)
    assert f"worker:{settings.http_port}" in content


def test_grafana_is_given_the_charts_dashboard(project):
    (mount,) = project["services"]["grafana"]["volumes"]
    (provider,) = yaml.safe_load(project["configs"]["dashboards"]["content"])["providers"]
    assert Path(mount["target"]).parent == Path(provider["options"]["path"])
    assert json.loads(Path(mount["source"]).read_text())["panels"]
