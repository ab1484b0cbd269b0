"""The Dockerfile's stages, for as much of its syntax as it uses. bench/ uses this too."""

import json
import re
import shlex
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

DOCKERFILE = Path(__file__).parents[2] / "Dockerfile"


@dataclass(frozen=True)
class Step:
    """A RUN or a COPY, with what was in force at that line."""

    word: str
    text: str
    environment: dict
    user: str
    folder: str


@dataclass
class Stage:
    name: str
    parent: str | None = None
    steps: list = field(default_factory=list)
    environment: dict = field(default_factory=lambda: {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin"})
    arguments: dict = field(default_factory=dict)
    user: str = "0"
    folder: str = "/"
    entrypoint: list = field(default_factory=list)
    command: list = field(default_factory=list)


def read_stages(**build_arguments):
    stages = []
    text = re.sub(r"(?m)^\s*#.*\n", "", DOCKERFILE.read_text()).replace("\\\n", "")
    for word, rest in (line.split(maxsplit=1) for line in text.splitlines() if line):
        if word == "FROM":
            below, _, name = rest.partition(" AS ")
            parent = next((each for each in stages if each.name == below), Stage("base"))
            stage = replace(deepcopy(parent), name=name or "image", parent=parent.name, steps=[])
            stages.append(stage)
            continue
        known = stage.arguments | stage.environment
        match word:
            case "RUN" | "COPY":
                stage.steps.append(Step(word, rest, known, stage.user, stage.folder))
            case "ARG":
                pairs = _pairs(rest, known).items()
                stage.arguments |= {name: build_arguments.get(name, value) for name, value in pairs}
            case "ENV":
                stage.environment |= _pairs(rest, known)
            case "USER":
                stage.user = rest
            case "WORKDIR":
                stage.folder = rest
            case "ENTRYPOINT":
                stage.entrypoint = json.loads(rest)
            case "CMD":
                stage.command = json.loads(rest)
            case _:
                assert word == "EXPOSE", f"cannot read {word}"
    return stages


def _pairs(text, known):
    def expanded(match):
        value = known.get(match["name"] or match["bare"], "")
        return {"-": value or match["other"], "+": value and match["other"]}.get(
            match["how"], value
        )

    variable = r"\$\{(?P<name>\w+)(?::(?P<how>[-+])(?P<other>[^}]*))?\}|\$(?P<bare>\w+)"
    pairs = (pair.split("=", 1) for pair in shlex.split(text))
    return {name: re.sub(variable, expanded, value) for name, value in pairs}
