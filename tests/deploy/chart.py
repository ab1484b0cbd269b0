import json
import subprocess
from pathlib import Path

import yaml

from tests.deploy.programs import need

CHART = Path(__file__).parents[2] / "helm" / "podsum"
RELEASE, NAMESPACE = "shows", "audio"

EVERYTHING = {
    "imagePullSecrets": [{"name": "registry"}],
    "env": {"PODSUM_KAFKA_SECURITY_PROTOCOL": "SASL_SSL"},
    "existingSecret": "credentials",
    "serviceAccount": {"create": True, "annotations": {"example.com/role": "podsum"}},
    "roles": {
        "stage": {"replicas": 0, "env": {"PODSUM_RECIPE_FILES": "/recipes/house.toml"}},
        "summarize": {
            "gpus": 1,
            "nodeSelector": {"pool": "gpu"},
            "tolerations": [{"key": "spot", "operator": "Exists"}],
        },
        "all": {},
    },
    "gpu": {"runtimeClassName": "nvidia"},
    "modelCache": {"existingClaim": "models"},
    "volumes": [{"name": "recipes", "configMap": {"name": "recipes"}}],
    "volumeMounts": [{"name": "recipes", "mountPath": "/recipes"}],
    "podAnnotations": {"example.com/owner": "audio"},
    "podLabels": {"team": "audio"},
    "topicsJob": {"existingSecret": "kafka-admin"},
    "disruptionBudget": {"maxUnavailable": "10%"},
    **{part: {"enabled": True} for part in ("keda", "podMonitor", "prometheusRule", "dashboard")},
}


class Refused(Exception):
    pass


def helm(*arguments, values=None):
    command = [need("helm"), *arguments, CHART, "--namespace", NAMESPACE, "--values", "-"]
    done = subprocess.run(command, input=json.dumps(values or {}), capture_output=True, text=True)
    if done.returncode:
        raise Refused(done.stdout + done.stderr)
    return done.stdout


def render(values=None, release=RELEASE):
    return list(filter(None, yaml.safe_load_all(helm("template", release, values=values))))


def one(objects, kind, component=None):
    (found,) = (
        each
        for each in objects
        if each["kind"] == kind
        if component in (None, each["metadata"]["labels"]["app.kubernetes.io/component"])
    )
    return found


def pod(workload):
    return workload["spec"]["template"]["spec"]


def container(workload):
    return pod(workload)["containers"][0]


def variables(workload):
    return {each["name"]: each["value"] for each in container(workload)["env"] if "value" in each}
