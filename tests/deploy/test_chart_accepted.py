"""A real API server takes what the chart renders."""

import pytest

from tests.deploy.api_server import api_server
from tests.deploy.chart import EVERYTHING, NAMESPACE, RELEASE, container, helm, one, render

OPERATORS = ("keda.sh", "monitoring.coreos.com")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def cluster(folder):
    with api_server(folder) as client:
        labels = {"pod-security.kubernetes.io/warn": "restricted"}
        namespace = {"metadata": {"name": NAMESPACE, "labels": labels}}
        client.post("/api/v1/namespaces", json=namespace).raise_for_status()
        yield client


def objection(cluster, resource):
    """What a server-side dry run refuses or warns of, such as a breach of `restricted`."""
    version = resource["apiVersion"]
    root = "/api/v1" if version == "v1" else f"/apis/{version}"
    answer = cluster.post(
        f"{root}/namespaces/{NAMESPACE}/{resource['kind'].lower()}s",
        params={"dryRun": "All", "fieldValidation": "Strict"},
        json=resource,
    )
    return answer.headers.get("Warning") if answer.is_success else answer.text


@pytest.mark.parametrize(
    ("values", "release"),
    [({}, RELEASE), (EVERYTHING, RELEASE), (EVERYTHING, "r" * 53)],
    ids=["defaults", "everything", "longest-name"],
)
def test_a_server_side_dry_run_accepts_it_as_restricted(cluster, values, release):
    built_in = [r for r in render(values, release) if not r["apiVersion"].startswith(OPERATORS)]
    assert {"Deployment", "Job", "PodDisruptionBudget"} <= {r["kind"] for r in built_in}
    assert [objection(cluster, resource) for resource in built_in] == [None] * len(built_in)


@pytest.mark.parametrize(
    ("change", "said"),
    [({"argz": []}, "unknown field"), ({"securityContext": {}}, "would violate PodSecurity")],
)
def test_that_dry_run_notices_a_fault(cluster, change, said):
    deployment = one(render(), "Deployment", "stage")
    container(deployment).update(change)
    assert said in objection(cluster, deployment)


def test_it_installs_and_takes_a_new_image(cluster, folder):
    """The topics job cannot be changed in place."""
    for image in ("podsum:1", "podsum:2"):
        arguments = ["--kubeconfig", folder / "kubeconfig", "--install", "upgraded"]
        helm("upgrade", *arguments, values={"image": image})
    paths = [f"/apis/{kinds}" for kinds in ("apps/v1/deployments", "batch/v1/jobs")]
    workloads = [item for path in paths for item in cluster.get(path).json()["items"]]
    assert [container(workload)["image"] for workload in workloads] == ["podsum:2"] * 3
