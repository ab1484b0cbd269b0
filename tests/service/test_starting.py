"""Settings, security, the doctor and the demo."""

import json
import os
import subprocess
import sys

import pytest

from podsum.audio.recording import Recording
from podsum.errors import BadSetting
from streams.embedded import S3Server, only
from streams.settings import read_settings
from tests.service.apache_kafka import PASSWORD, USER
from tests.service.deployment import SHORT, variables


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"http_port": "eighty"}, "PODSUM_HTTP_PORT"),
        ({"kafka_brokers": "kafka://me:hush@host:1"}, "PODSUM_KAFKA_BROKERS"),
        ({"kafka_security_protocol": "TLS"}, "PODSUM_KAFKA_SECURITY_PROTOCOL"),
        ({"kafka_ca_file": __file__}, "PODSUM_KAFKA_SECURITY_PROTOCOL is PLAINTEXT"),
        ({"kafka_username": "me", "kafka_password": "hush"}, "would go unused"),
        ({"kafka_security_protocol": "sasl_ssl", "kafka_password": "hush"}, "must both be set"),
        ({"recipe_files": "gone.toml"}, "PODSUM_RECIPE_FILES"),
        ({"s3_prefix": "../"}, "PODSUM_S3_PREFIX"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not(settings, named):
    with only(variables(**settings)), pytest.raises(BadSetting, match=named) as caught:
        read_settings()
    assert "hush" not in str(caught.value)


def test_a_worker_stops_at_start_up_and_names_the_setting(deploy, tmp_path):
    (tmp_path / "r.toml").write_text(f'extends = "extractive"\nscorer = "{tmp_path}"')
    site = deploy()
    workers = {
        "PODSUM_S3_BUCKET": site.start(s3_bucket="absent"),
        "PODSUM_RECIPE:": site.start(recipe="absent"),
        "PODSUM_RECIPE_FILES": site.start(recipe_files=tmp_path / "r.toml"),
        "PODSUM_DEVICE": site.start(device="cuda:99"),
        "doctor --create-topics": site.start(
            kafka_topic_prefix="absent", kafka_create_topics=False
        ),
    }
    for named, worker in workers.items():
        assert worker.exit_status() == 2
        assert named in worker.lines()[-1]["message"]


def security(kafka, protocol, listener=None, **more):
    settings = {"kafka_security_protocol": protocol}
    settings["kafka_brokers"] = kafka.addresses[listener or protocol]
    if "SSL" in protocol:
        settings["kafka_ca_file"] = kafka.folder / "ca.pem"
    if "SASL" in protocol:
        settings |= {"kafka_username": USER, "kafka_password": PASSWORD}
    else:
        settings |= dict.fromkeys(["kafka_cert_file", "kafka_key_file"], kafka.folder / "leaf.pem")
    return settings | more


@pytest.mark.parametrize(
    ("protocol", "mechanism"),
    [("SSL", "PLAIN"), ("SASL_SSL", "SCRAM-SHA-512"), ("SASL_SSL", "PLAIN")],
)
def test_both_clients_work_over_tls_and_sasl(apache_kafka, deploy, protocol, mechanism):
    site = deploy()
    worker = site.start("stage", **security(apache_kafka, protocol, kafka_sasl_mechanism=mechanism))
    site.send("ep", None)  # Faust reads it, and confluent-kafka answers
    worker.ready()
    assert site.result("ep")["status"] == "deleted"
    assert PASSWORD not in worker.log.read_text()


def skip_the_start_up_check():
    """So that Faust's own connection is tried, and not only confluent-kafka's."""
    from streams.kafka import Cluster

    Cluster.ensure_topics = lambda *args: None


def test_asking_for_tls_never_gives_plaintext_or_an_unchecked_broker(apache_kafka, deploy):
    site = deploy(startup_wait_s=2)
    site.send("ep", None)
    plaintext = security(apache_kafka, "SASL_SSL", "SASL_PLAINTEXT")
    untrusted = security(apache_kafka, "SASL_SSL", kafka_ca_file="")
    workers = [
        site.start("stage", sabotage, **settings)
        for settings in (plaintext, untrusted)
        for sabotage in (None, skip_the_start_up_check)
    ]
    assert [worker.exit_status() for worker in workers] == [1, 1, 1, 1]
    assert "PODSUM_KAFKA_SECURITY_PROTOCOL" in workers[0].lines()[-1]["message"]
    assert site.keys("podsum/heads/") == []


def test_doctor_creates_the_topics_and_reports_each_fault(apache_kafka, service, command):
    changes = variables(kafka_topic_prefix=f"{service.name}-new", kafka_partitions=1)
    status, said, _ = command(
        service, "doctor", "--no-models", PODSUM_S3_BUCKET="absent", **changes
    )
    assert status == 1
    assert [line.split()[0] for line in said.splitlines()] == ["ok", "ok", "failed", "failed"]
    status, said, _ = command(service, "doctor", "--no-models", "--create-topics", **changes)
    assert (status, {line.split()[0] for line in said.splitlines()}) == (0, {"ok"})
    assert (
        service.cluster.topic_config(f"{service.name}-new.summaries")["cleanup.policy"] == "compact"
    )


def test_doctor_loads_the_models_on_the_device(service, command):
    status, said, _ = command(service, "doctor", "--role", "stage", PODSUM_DEVICE="cpu")
    assert status == 0
    assert said.splitlines()[-1] == "ok      models: extractive loaded on the device cpu"


def test_a_store_that_ignores_conditional_writes_is_refused(deploy):
    class Careless(S3Server):
        def _answer(self, environ, start_response):
            environ.pop("HTTP_IF_MATCH", None)
            return super()._answer(environ, start_response)

    s3 = Careless()
    s3.start()
    worker = deploy(s3).start()
    assert worker.exit_status() == 2
    assert "conditional writes" in worker.lines()[-1]["message"]
    s3.stop()


def test_the_demo_goes_through_kafka_and_ignores_the_users_own_settings(web, clip, tmp_path):
    (tmp_path / "t.vtt").write_text(SHORT)
    own = {"AWS_ENDPOINT_URL_S3": web.url, "AWS_PROFILE": "absent", "PODSUM_S3_BUCKET": "real"}
    own |= {"PODSUM_KAFKA_BROKERS": web.url.removeprefix("http://"), "PODSUM_KAFKA_USERNAME": "me"}
    arguments = [clip, "--transcript", "t.vtt", "--recipe", "extractive", "--out", "o", "--json"]
    command = [sys.executable, "-m", "streams", "demo", *arguments]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | own)
    event = json.loads(printed)
    assert event["trailer"]["uri"].startswith("s3://podsum/")
    assert Recording(tmp_path / "o" / "trailer.mp3").seconds > 5
    assert "apple" in (tmp_path / "o" / "report.html").read_text()
    assert web.asked == []


def test_the_demo_names_the_extra_that_it_needs(command, service, monkeypatch):
    monkeypatch.setitem(sys.modules, "moto.moto_server.werkzeug_app", None)
    status, _, said = command(service, "demo")
    assert status == 2
    assert "`embedded` extra" in said
