"""The documents that are made from the code. `python -m streams.reference docs` writes them."""

import json
import sys
from pathlib import Path

from prometheus_client import Counter
from prometheus_client.metrics import MetricWrapperBase
from pydantic import BaseModel

from podsum.episode import Episode
from podsum.result import Result
from streams import metrics
from streams.events import LANES, DeadLetter, Deletion, StagedEvent, Topics, cloud_event

RECEIVED: dict[str, type[BaseModel]] = {"episode": Episode, "deletion": Deletion}
SENT: dict[str, type[BaseModel]] = {
    "staged": StagedEvent,
    "result": Result,
    "dead-letter": DeadLetter,
}


def documents() -> dict[str, str]:
    """By path under docs/."""
    schemas = {f"{name}.schema.json": _schema(model) for name, model in (RECEIVED | SENT).items()}
    files = schemas | {"asyncapi.json": _asyncapi()}
    texts = {f"schemas/{name}": json.dumps(data, indent=2) + "\n" for name, data in files.items()}
    return texts | {"metrics.md": _metrics_page()}


def _schema(model: type[BaseModel]) -> dict[str, object]:
    # Draft 7 is the one that AsyncAPI tools must read.
    schema = model.model_json_schema(ref_template="#/definitions/{model}")
    if "$defs" in schema:
        schema["definitions"] = schema.pop("$defs")
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema}


def _asyncapi() -> dict[str, object]:
    topics = Topics("podsum")
    flows = [
        *((topics.inbox("stage", lane), ["receive"], list(RECEIVED)) for lane in LANES),
        *((topics.inbox("summarize", lane), ["send", "receive"], ["staged"]) for lane in LANES),
        (topics.summaries, ["send"], ["result"]),
        (topics.dead_letters, ["send"], ["dead-letter"]),
    ]
    names = list(cloud_event("", "", "any"))
    headers = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "podsum",
            "version": "1",
            "description": "The episodes topics also take tombstones and S3 bucket notifications.",
        },
        "defaultContentType": "application/json",
        "channels": {
            topic: {
                "address": topic,
                "messages": {name: {"$ref": f"#/components/messages/{name}"} for name in messages},
            }
            for topic, _, messages in flows
        },
        "operations": {
            f"{action}.{topic}": {"action": action, "channel": {"$ref": f"#/channels/{topic}"}}
            for topic, actions, _ in flows
            for action in actions
        },
        "components": {
            "messages": {
                name: {
                    "payload": {"$ref": f"./{name}.schema.json"},
                    "bindings": {"kafka": {"key": {"type": "string", "description": "The id."}}},
                    **({"headers": headers} if name in SENT else {}),
                }
                for name in RECEIVED | SENT
            }
        },
    }


def _metrics_page() -> str:
    rows = [_row(m) for m in vars(metrics).values() if isinstance(m, MetricWrapperBase)]
    return "\n".join(
        [
            "# Metrics",
            "",
            "Each worker serves these at `/metrics`, with the usual `process_*` metrics of its",
            "main process, and the same as `podsum_model_process_*` for its model process (both",
            "on Linux only). What the model process does is counted here too. Series whose label",
            "values are listed start at zero. The [runbook](runbook.md) has the alerts. This page",
            "is made from `streams/metrics.py` by `python -m streams.reference docs`.",
            "",
            "| Name | Type | Labels | Meaning |",
            "|---|---|---|---|",
            *rows,
            "",
            "`promtool check metrics` 2.42 mistakes the word `summary` in three of these names for",
            "the metric type. The linter in client_golang 1.25 passes them.",
            "",
        ]
    )


def _row(metric: MetricWrapperBase) -> str:
    (family,) = metric.describe()
    name = family.name + ("_total" if isinstance(metric, Counter) else "")
    series = metrics.KNOWN_LABELS.get(metric, [])
    labels = []
    for index, label in enumerate(metric._labelnames):
        values = ", ".join(dict.fromkeys(one[index] for one in series))
        labels.append(f"`{label}` ({values})" if values else f"`{label}`")
    return f"| `{name}` | {family.type} | {'; '.join(labels)} | {family.documentation} |"


if __name__ == "__main__":
    for name, text in documents().items():
        path = Path(sys.argv[1], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
