"""The alerts fire for the right reasons, and the runbook answers each with commands that exist."""

import re
import shlex
import subprocess
from pathlib import Path
from typing import get_args

import pytest
import yaml
from typer.main import get_command

from streams.cli import app
from streams.events import Cause
from streams.settings import Settings, variable
from tests.deploy.programs import need

ROOT = Path(__file__).parents[2]
ALERTS = ROOT / "helm/podsum/files/alerts.yaml"
SCENARIOS = Path(__file__).with_name("alerts.test.yaml")
RULES = [rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]
RUNBOOK = (ROOT / "docs/runbook.md").read_text()


@pytest.mark.parametrize(("verb", "file"), [("check", ALERTS), ("test", SCENARIOS)])
def test_promtool_passes_the_rules(verb, file):
    done = subprocess.run([need("promtool"), verb, "rules", file], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_is_shown_both_firing_and_quiet():
    scenarios = yaml.safe_load(SCENARIOS.read_text())["tests"]
    checks = [check for scenario in scenarios for check in scenario.get("alert_rule_test", [])]
    shown = {(check["alertname"], bool(check["exp_alerts"])) for check in checks}
    assert shown == {(rule["alert"], firing) for rule in RULES for firing in (True, False)}


def test_each_alert_links_to_its_own_section_of_the_runbook():
    links = {rule["alert"]: rule["annotations"]["runbook_url"] for rule in RULES}
    sections = re.findall(r"^## (.+)", RUNBOOK, re.MULTILINE)
    assert links == {section: f"docs/runbook.md#{section.lower()}" for section in sections}


def test_the_runbook_names_only_commands_and_settings_that_exist():
    commands = re.findall(r"\bpodsum ([^`#|\n]+)", RUNBOOK)
    assert commands
    for name, *arguments in map(shlex.split, commands):
        get_command(app).commands[name].make_context(name, arguments)
    assert set(re.findall(r"PODSUM_\w+", RUNBOOK)) <= set(map(variable, Settings.model_fields))


def test_the_runbook_answers_each_cause_of_a_dead_letter():
    assert [cause for cause in get_args(Cause) if f"`{cause}`" not in RUNBOOK] == []
