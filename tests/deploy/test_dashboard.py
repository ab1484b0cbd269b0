"""A real Prometheus scrapes two real workers: idle, with a backlog, and after it."""

import json
import re
import subprocess
from contextlib import ExitStack, closing
from itertools import combinations, product
from pathlib import Path
from string import Template
from types import SimpleNamespace

import pytest

from streams.embedded import S3Server
from tests.deploy.programs import need
from tests.deploy.prometheus import Prometheus
from tests.service import conftest
from tests.service.apache_kafka import ApacheKafka
from tests.service.deployment import Deployment, write_short_recording
from tests.service.workers import Fault, eventually

FILES = Path(__file__).parents[2] / "helm/podsum/files"
DASHBOARD = json.loads((FILES / "dashboard.json").read_text())
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"] if panel["type"] != "row"}
VARIABLES = {"namespace": ".*", "job": "podsum", "__rate_interval": "1h", "__range": "1h"}
FIRING = 'ALERTS{alertstate="firing"}'

web_server = conftest.web_server


def queries(title):
    return [Template(target["expr"]).substitute(VARIABLES) for target in PANELS[title]["targets"]]


def read_dashboard(prometheus):
    """For each panel, the values of each of its queries."""
    found = prometheus.snapshot([query for title in PANELS for query in queries(title)])
    return {title: [found[query] for query in queries(title)] for title in PANELS}


@pytest.fixture(scope="module")
def site(tmp_path_factory, web_server):
    """The recipe `remote` has a generator that says too little, so its summaries fall back."""
    for program in ("prometheus", "java", "mvn"):
        need(program)
    folder = tmp_path_factory.mktemp("watched")
    recipe = folder / "remote.toml"
    recipe.write_text(f'extends = "extractive"\ngenerator = "{web_server.url}/v1#model"\n')
    web_server.down, web_server.asked = False, []
    with ExitStack() as stack:
        kafka, s3 = stack.enter_context(ApacheKafka(folder / "kafka")), S3Server()
        s3.start()
        stack.callback(s3.stop)
        site = stack.enter_context(closing(Deployment(kafka, s3, folder, recipe_files=recipe)))
        workers = [site.start(), site.start()]
        site.prometheus = Prometheus(folder, workers, FILES / "alerts.yaml")
        stack.callback(site.prometheus.close)
        site.prometheus.ready()
        for worker in workers:
            worker.ready()
        eventually(lambda: all(map(has_half_the_partitions, workers)), "the group to settle")
        yield site


def has_half_the_partitions(worker):
    messages = [line["message"] for line in worker.lines() if "assigned" in line["message"]]
    return messages[-1:] == ["assigned 4 partitions"]


@pytest.fixture(scope="module")
def seen(site):
    """What the person on call sees at each step."""
    prometheus, seen = site.prometheus, SimpleNamespace()
    eventually(lambda: prometheus.values("count(podsum_lag_events)") == [8], "the first lags")
    seen.idle = read_dashboard(prometheus)
    selectors = set(re.findall(r"\w+\{job.*?\}", (FILES / "alerts.yaml").read_text()))
    seen.idle_selectors = prometheus.snapshot(selectors)
    seen.idle_alerts = prometheus.series(FIRING)

    hold = Fault(site.folder / "hold", "stage")
    for partition, n in product(range(2), range(3)):
        id = f"held-{partition}-{n}"
        site.send(
            id, {"id": id, "transcript": site.short, "title": hold.title}, partition=partition
        )
    hold.reached(2)
    behind = 'podsum_lag_events{role="stage", lane="upload"}'
    eventually(lambda: prometheus.values(behind) == [3, 3], "each worker's share of the lag")
    seen.busy = read_dashboard(prometheus)
    hold.release()

    clip = write_short_recording(site.folder / "clip.wav")
    site.submit("heard", audio=site.put("in/clip.wav", clip.read_bytes()))
    site.submit("old", "episodes.backfill")
    site.submit("fallback", recipe="remote")
    site.submit("bad", recipe="absent")
    site.quiet()
    site.submit("fallback", recipe="remote")
    site.quiet()
    eventually(lambda: prometheus.values("sum(podsum_lag_events)") == [0], "the lag to clear")
    seen.after = read_dashboard(prometheus)
    return seen


@pytest.mark.parametrize("title", [title for title in PANELS if "GPU" not in title])
def test_every_query_returns_a_number(seen, title):
    for query, values in zip(queries(title), seen.after[title], strict=True):
        assert any(value >= 0 for value in values), query  # NaN is not one


def test_the_load_moves_every_panel_that_it_should(seen):
    def moved(title):
        return any(value > 0 for values in seen.busy[title] + seen.after[title] for value in values)

    still = {title for title in PANELS if not moved(title)}
    assert still <= {"Workers cut off from Kafka", "Retries and S3 errors an hour", "GPU memory"}


def test_the_first_row_adds_up_the_backlogs_of_the_workers_and_then_clears(seen):
    assert DASHBOARD["panels"][0]["title"] == "Are uploads being summarized in time?"
    assert seen.busy["Workers"] == [[2], [2]]
    assert seen.busy["Uploads waiting"] == [[6]]
    assert seen.busy["Oldest unfinished upload"][0][0] > 0
    for step in (seen.idle, seen.after):
        assert step["Uploads waiting"] == step["Oldest unfinished upload"] == [[0]]
    assert seen.after["Summarized within 15 minutes"] == [[1]]
    assert seen.after["Failed"] == [[pytest.approx(1 / 11, rel=0.2)]]


def test_what_the_model_process_did_is_counted_once(site, seen):
    results = {event.key: event.value for event in site.seen("summaries")}
    ready = [result for result in results.values() if result["status"] == "ready"]
    expected = {
        "podsum_summary_words_count": len(ready),
        "podsum_summary_sentences_total": sum(len(r["summary"]["sentences"]) for r in ready),
        "podsum_rejected_sentences_total": sum(
            result["provenance"]["rejected_sentences"] for result in ready
        ),
        'podsum_fallbacks_total{kind="extractive"}': 1,
        'podsum_reused_total{work="result"}': 1,
        'podsum_stage_seconds_count{stage="trailer"}': 1,
    }
    found = site.prometheus.snapshot(expected)
    assert {name: sum(values) for name, values in found.items()} == expected


def test_every_series_that_an_alert_reads_exists_before_the_first_episode(seen):
    assert len(seen.idle_selectors) > 10
    assert [selector for selector, values in seen.idle_selectors.items() if not values] == []
    assert seen.idle_alerts == []


def test_the_first_dead_letter_fires_its_alert_and_no_other(site, seen):
    alerts = eventually(lambda: site.prometheus.series(FIRING), "an alert")
    names = [(labels["alertname"], labels.get("reason")) for labels, _ in alerts]
    assert names == [("PodsumDeadLetters", "bad_episode")]


def test_promtool_finds_no_fault_in_the_metrics_but_the_word_summary(site, seen):
    """Older versions take the word for the metric type. Three released names have it."""
    text = site.workers[0].get("/metrics").text
    command = [need("promtool"), "check", "metrics"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    released = "(upload_to_summary_seconds|summary_sentences|summary_words)(_total|_created)?"
    mistaken = f"podsum_{released} metric name should not include type 'summary'\n"
    assert re.sub(mistaken, "", done.stdout + done.stderr) == ""
    assert done.returncode == (3 if done.stderr else 0)
    assert "podsum_episodes_total" in text
    assert "held-" not in text


def test_the_dashboards_variables_find_the_installation(site, seen):
    for variable in DASHBOARD["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        found = site.prometheus.series(
            Template(f"last_over_time({selector}[1h])").substitute(VARIABLES)
        )
        assert {labels.get(label, ".*") for labels, _ in found} == {VARIABLES[variable["name"]]}


def test_panels_have_ids_and_places_of_their_own_on_the_grid():
    def cells(x, y, w, h):
        assert x + w <= 24
        return set(product(range(x, x + w), range(y, y + h)))

    for one, other in combinations(DASHBOARD["panels"], 2):
        assert one["id"] != other["id"]
        assert not cells(**one["gridPos"]) & cells(**other["gridPos"])
