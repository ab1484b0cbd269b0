"""The rendered commands and variables, run here as a kubelet would run them in the image."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import boto3
import httpx

from streams.embedded import S3Server
from tests.deploy.chart import container, one, render, variables
from tests.deploy.dockerfile import read_stages
from tests.deploy.programs import need
from tests.service.apache_kafka import ApacheKafka, free_ports
from tests.service.deployment import SHORT
from tests.service.workers import eventually

ROLES = ("stage", "summarize")


def launch(workload, secrets, *arguments, **options):
    """The image's own variables name its folders, so this machine's stand in for them."""
    (program,) = read_stages()[-1].entrypoint
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PODSUM_", "AWS_"))}
    for source in container(workload)["envFrom"]:
        environment |= secrets[source["secretRef"]["name"]]
    command = [Path(sys.executable).with_name(program), *(arguments or container(workload)["args"])]
    environment |= variables(workload) | {"no_proxy": "127.0.0.1"}
    return subprocess.Popen(command, env=environment, text=True, **options)


def passes(deployment, probe):
    request = container(deployment)[probe]["httpGet"]
    ports = {port["name"]: port["containerPort"] for port in container(deployment)["ports"]}
    url = f"http://127.0.0.1:{ports[request['port']]}{request['path']}"
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success


def test_the_rendered_job_and_workers_serve_an_episode_and_drain(tmp_path):
    for program in ("helm", "java", "mvn"):
        need(program)
    with ExitStack() as stack:
        kafka, s3 = stack.enter_context(ApacheKafka(tmp_path / "kafka")), S3Server()
        s3.start()
        stack.callback(s3.stop)
        store = boto3.client("s3", endpoint_url=s3.environment["AWS_ENDPOINT_URL"])
        store.create_bucket(Bucket="podsum")
        settings = {
            "PODSUM_RECIPE": "extractive",
            "PODSUM_HTTP_HOST": "127.0.0.1",
            "PODSUM_KAFKA_CREATE_TOPICS": False,
            "PODSUM_KAFKA_PARTITIONS": 1,
            "PODSUM_MAX_AUDIO_BYTES": 2_000_000_000,
        }
        ports = zip(ROLES, free_ports(2), strict=True)
        objects = render(
            {
                "env": kafka.environment | settings,
                "existingSecret": "credentials",
                "roles": {role: {"env": {"PODSUM_HTTP_PORT": port}} for role, port in ports},
            }
        )

        def start(workload, *arguments, **options):
            process = launch(workload, {"credentials": s3.environment}, *arguments, **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        job = one(objects, "Job")
        said = start(job, stdout=subprocess.PIPE).communicate(timeout=300)[0]
        assert {line.split()[0] for line in said.splitlines()} == {"ok"}, said

        deployments = [one(objects, "Deployment", role) for role in ROLES]
        workers = [start(deployment) for deployment in deployments]

        def all_pass(probe):
            assert [worker.poll() for worker in workers] == [None, None]
            return all(passes(deployment, probe) for deployment in deployments)

        eventually(lambda: all_pass("startupProbe"))
        eventually(lambda: all_pass("readinessProbe"))
        (tmp_path / "ep-1.vtt").write_text(SHORT)
        assert start(job, "submit", "--transcript", tmp_path / "ep-1.vtt").wait(300) == 0
        tail = start(job, "tail", "--json", "--limit", "1", stdout=subprocess.PIPE)
        result = json.loads(tail.communicate(timeout=300)[0])
        assert (result["id"], result["status"]) == ("ep-1", "ready")
        assert all_pass("livenessProbe")
        for worker in workers:
            worker.terminate()
        assert [worker.wait(300) for worker in workers] == [0, 0]
