import json
import re
import subprocess

import pytest
import yaml

from streams.events import LANES, ROLES, Topics
from streams.settings import Settings
from tests.deploy.chart import (
    CHART,
    EVERYTHING,
    NAMESPACE,
    RELEASE,
    Refused,
    container,
    helm,
    one,
    pod,
    render,
    variables,
)
from tests.deploy.dockerfile import read_stages
from tests.deploy.programs import need

KEDA = {"keda": {"enabled": True}}
SHIPPED_RULES = yaml.safe_load((CHART / "files" / "alerts.yaml").read_text())["groups"][0]["rules"]


@pytest.fixture(scope="module")
def everything():
    return render(EVERYTHING)


def alerts(**changes):
    return {"prometheusRule": {"enabled": True, "alerts": changes}}


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["defaults", "everything"])
def test_strict_lint_passes(values):
    assert "0 chart(s) failed" in helm("lint", "--strict", values=values)


def test_the_defaults_need_no_operator():
    assert {each["kind"] for each in render()} == {"Deployment", "Job", "PodDisruptionBudget"}


def test_the_first_charts_values_names_and_selectors_still_hold():
    resources = {"requests": {"cpu": "1", "memory": "3Gi"}, "limits": {"nvidia.com/gpu": 1}}
    values = {
        "image": "example.com/podsum:1",
        "env": {"PODSUM_S3_BUCKET": "mine"},
        "existingSecret": "credentials",
        "serviceAccountName": "mine",
        "drainSeconds": 600,
        "roles": {"stage": {"replicas": 3, "resources": resources}},
    }
    stage = one(render(values), "Deployment", "stage")
    assert (stage["metadata"]["name"], stage["spec"]["replicas"]) == (f"{RELEASE}-stage", 3)
    assert stage["spec"]["selector"]["matchLabels"] == {
        "app.kubernetes.io/name": "podsum",
        "app.kubernetes.io/instance": RELEASE,
        "app.kubernetes.io/component": "stage",
    }
    assert pod(stage)["serviceAccountName"] == "mine"
    assert container(stage)["image"] == "example.com/podsum:1"
    assert container(stage)["resources"] == resources
    assert container(stage)["envFrom"] == [{"secretRef": {"name": "credentials"}}]
    assert {"PODSUM_S3_BUCKET": "mine", "PODSUM_DRAIN_S": "600"}.items() <= variables(stage).items()


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"replicas": 2}, "replicas"),
        ({"roles": {"summarise": {}}}, "summarise"),
        ({"roles": {"stage": {"gpu": 1}}}, "gpu"),
        ({"roles": {"stage": {"resources": {"request": {}}}}}, "request"),
        ({"keda": {"enable": True}}, "enable"),
        ({"drainSeconds": -1}, "drainSeconds"),
        ({"env": {"PODSUM_KAFKA_BROKERS": ["a:1", "b:1"]}}, "PODSUM_KAFKA_BROKERS"),
        ({"serviceAccount": {"annotations": {"a": "b"}}}, "serviceAccount.create"),
        (KEDA | {"roles": {"stage": {"replicas": 13}}}, "maxReplicas"),
        (KEDA | {"env": {"PODSUM_KAFKA_CA_FILE": "/ca.pem"}}, "keda.triggerAuthentication"),
        (alerts(Late={"threshold": 1}), "choose from PodsumUploadsLate"),
        (alerts(PodsumNoWorker={"threshold": 1}), "has no threshold"),
    ],
)
def test_a_wrong_value_is_refused_by_name(values, said):
    with pytest.raises(Refused, match=said):
        render(values)


def test_any_setting_arrives_as_it_was_written():
    shared = {"A": 2_000_000_000, "B": False, "C": 0, "D": 0.5, "E": 'é: "{{ x }}"\n#', "F": "all"}
    values = {"env": shared | {"PODSUM_S3_BUCKET": None}, "roles": {"stage": {"env": {"F": "own"}}}}
    found = variables(one(render(values), "Deployment", "stage"))
    assert [found[name] for name in "ABCDEF"] == [
        "2000000000",
        "false",
        "0",
        "0.5",
        shared["E"],
        "own",
    ]
    assert "PODSUM_S3_BUCKET" not in found


@pytest.mark.parametrize(
    ("values", "grace_s"),
    [({}, 135), ({"drainSeconds": 0}, 15), ({"env": {"PODSUM_DRAIN_S": "600.5"}}, 616)],
)
def test_the_grace_period_outlasts_the_drain(values, grace_s):
    stage = one(render(values), "Deployment", "stage")
    assert pod(stage)["terminationGracePeriodSeconds"] == grace_s


def test_one_deployment_can_hold_both_roles():
    objects = render({"roles": {"stage": None, "summarize": None, "all": {"replicas": 2}}})
    assert container(one(objects, "Deployment"))["args"] == ["worker", "--role", "all"]


def test_only_a_role_with_gpus_asks_for_them(everything):
    stage, summarize = (one(everything, "Deployment", role) for role in ROLES)
    assert container(summarize)["resources"]["limits"] == {"nvidia.com/gpu": 1}
    assert [each["key"] for each in pod(summarize)["tolerations"]] == ["spot", "nvidia.com/gpu"]
    assert variables(summarize)["PODSUM_DEVICE"] == "cuda"
    assert "nvidia" not in json.dumps(stage)
    assert "PODSUM_DEVICE" not in variables(stage)


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ({}, ["requests.cpu"]),
        ({"resources": {"limits": {"cpu": 4}}}, ["limits.cpu"]),
        ({"resources": None}, []),
        ({"env": {"OMP_NUM_THREADS": 3}}, ["3"]),
    ],
)
def test_threads_follow_the_pods_cores(own, expected):
    found = container(one(render({"roles": {"stage": own}}), "Deployment", "stage"))["env"]
    assert expected == [
        each.get("value") or each["valueFrom"]["resourceFieldRef"]["resource"]
        for each in found
        if each["name"] == "OMP_NUM_THREADS"
    ]


@pytest.mark.parametrize(("bake", "mounted"), [("", True), ("default", False)])
def test_the_cache_volume_takes_downloads_and_hides_no_baked_model(bake, mounted):
    image = read_stages(BAKE=bake)[-1].environment
    mounts = container(one(render(), "Deployment", "stage"))["volumeMounts"]
    folders = tuple(f"{mount['mountPath']}/" for mount in mounts)
    assert {image[name].startswith(folders) for name in ("HF_HOME", "PODSUM_CACHE_DIR")} == {
        mounted
    }
    assert bool(image["HF_HUB_OFFLINE"]) != mounted


def test_every_pod_has_the_account_and_the_cache(everything):
    account = one(everything, "ServiceAccount")["metadata"]
    assert account["annotations"] == EVERYTHING["serviceAccount"]["annotations"]
    cache = {"name": "cache", "persistentVolumeClaim": {"claimName": "models"}}
    for workload in (one(everything, "Job"), one(everything, "Deployment", "stage")):
        assert pod(workload)["serviceAccountName"] == account["name"]
        assert cache in pod(workload)["volumes"]
    assert json.dumps(everything).count("kafka-admin") == 1


@pytest.mark.parametrize("names", [{}, {"KAFKA_TOPIC_PREFIX": "a.b", "KAFKA_GROUP": "7"}])
def test_keda_watches_the_topics_that_each_role_reads(names):
    settings = Settings.model_construct(**{name.lower(): value for name, value in names.items()})
    env = {f"PODSUM_{name}": value for name, value in names.items()}
    objects = render(KEDA | {"env": env, "roles": {"all": {}}})
    for scope, roles in {"all": ROLES, **{role: [role] for role in ROLES}}.items():
        scaler, deployment = (one(objects, kind, scope) for kind in ("ScaledObject", "Deployment"))
        assert scaler["spec"]["scaleTargetRef"]["name"] == deployment["metadata"]["name"]
        assert "replicas" not in deployment["spec"]
        triggers = [trigger["metadata"] for trigger in scaler["spec"]["triggers"]]
        inbox = Topics(settings.kafka_topic_prefix).inbox
        assert [t["topic"] for t in triggers] == [inbox(r, lane) for r in roles for lane in LANES]
        assert {t["consumerGroup"] for t in triggers} == {settings.kafka_group}
        assert all(isinstance(value, str) for t in triggers for value in t.values())


def test_keda_logs_in_as_the_workers_do():
    env = {
        "PODSUM_KAFKA_SECURITY_PROTOCOL": "sasl_ssl",
        "PODSUM_KAFKA_SASL_MECHANISM": "scram-sha-512",
    }
    objects = render(KEDA | {"env": env})
    login = one(objects, "TriggerAuthentication", "stage")["metadata"]["name"]
    for trigger in one(objects, "ScaledObject", "stage")["spec"]["triggers"]:
        assert {"tls": "enable", "sasl": "scram_sha512"}.items() <= trigger["metadata"].items()
        assert trigger["authenticationRef"] == {"name": login}


def test_the_pod_monitor_scrapes_the_workers_alone(everything):
    monitor = one(everything, "PodMonitor")["spec"]
    (expression,) = monitor["selector"]["matchExpressions"]
    for workload in (each for each in everything if each["kind"] in ("Deployment", "Job")):
        labels = workload["spec"]["template"]["metadata"]["labels"]
        assert monitor["selector"]["matchLabels"].items() <= labels.items()
        chosen = labels[expression["key"]] in expression["values"]
        assert chosen == (workload["kind"] == "Deployment")
        assert labels[monitor["jobLabel"]] == "podsum"
    ports = container(one(everything, "Deployment", "stage"))["ports"]
    assert [each["port"] for each in monitor["podMetricsEndpoints"]] == [p["name"] for p in ports]


def test_the_dashboard_is_wrapped_unchanged(everything):
    shipped = (CHART / "files" / "dashboard.json").read_text()
    assert list(one(everything, "ConfigMap")["data"].values()) == [shipped]


def test_the_alerts_cover_this_namespace_alone(everything):
    rules = one(everything, "PrometheusRule")["spec"]["groups"][0]["rules"]
    assert [rule["alert"] for rule in rules] == [rule["alert"] for rule in SHIPPED_RULES]
    for rule in rules:
        selectors = re.findall(r"\{.*?\}", rule["expr"])
        assert selectors
        assert all(f'namespace="{NAMESPACE}", job="podsum"' in each for each in selectors)


def test_every_threshold_can_be_tuned(tmp_path):
    changes = {rule["alert"]: {"threshold": 0.75, "for": "7m"} for rule in SHIPPED_RULES}
    changes["PodsumNoWorker"] = {"enabled": False}
    changes["PodsumUploadsLate"]["labels"] = {"team": "audio"}
    values = alerts(**changes)
    values["prometheusRule"]["runbookUrl"] = "https://example.com/runbook"
    spec = one(render(values), "PrometheusRule")["spec"]
    rules = {rule["alert"]: rule for rule in spec["groups"][0]["rules"]}
    assert rules.keys() == changes.keys() - {"PodsumNoWorker"}
    assert rules["PodsumUploadsLate"]["labels"].keys() == {"severity", "team"}
    for rule in rules.values():
        assert (rule["expr"].split()[-1], rule["for"]) == ("0.75", "7m")
        assert rule["annotations"]["runbook_url"].startswith("https://example.com/runbook#")
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(spec))
    subprocess.run([need("promtool"), "check", "rules", tmp_path / "rules.yaml"], check=True)
