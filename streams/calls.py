"""What a worker and its model process say to each other, as JSON lines. Arrays go in files."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from podsum.episode import Episode
from podsum.limits import Limits
from podsum.recipe import Recipe
from podsum.result import Result
from streams.events import Frozen

Scope = Literal["all", "stage", "summarize"]


class Load(Frozen):
    """The first call."""

    call: Literal["load"] = "load"
    role: Scope
    recipes: list[Recipe]
    device: str
    limits: Limits
    max_result_bytes: int
    log_level: str


class Transcribe(Frozen):
    call: Literal["transcribe"] = "transcribe"
    episode: Episode
    out: Path


class Stage(Frozen):
    call: Literal["stage"] = "stage"
    episode: Episode
    recipe: Recipe
    transcript: Path | None
    timings: dict[str, float]
    out: Path


class Summarize(Frozen):
    call: Literal["summarize"] = "summarize"
    episode: Episode
    recipe: Recipe
    staged: Path
    out: Path
    uri: str
    public_url: str | None


class Batch(Frozen):
    """Its members have one recipe."""

    call: Literal["batch"] = "batch"
    members: list[Summarize]


Call = Load | Transcribe | Stage | Summarize | Batch
CALL: TypeAdapter[Call] = TypeAdapter(Annotated[Call, Field(discriminator="call")])


class Reply(Frozen):
    """`error` names a class of podsum.errors, or is any other text for a crash."""

    error: str | None = None
    message: str = ""
    results: tuple[Result, ...] = ()
    seconds: float = 0
    audio_seconds: float | None = None
    device: str = ""
    speech: tuple[str, ...] = ()  # the models that transcribe
    gpu_bytes: dict[str, int] = Field(default={})
