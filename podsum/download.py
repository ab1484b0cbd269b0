"""`podsum download`: fill the model cache, so that later runs need no network and write nothing."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from podsum.recipe import Recipe


class Processor(StrEnum):
    cpu = "cpu"
    cuda = "cuda"


_SPEECH_PRECISIONS = {Processor.cpu: "int8", Processor.cuda: "float16"}


def download(
    recipes: Annotated[
        list[str] | None, Argument(help="Shipped recipes or .toml files.", show_default="default")
    ] = None,
    processors: Annotated[
        list[Processor] | None,
        Option("--for", help="What will run them. Repeat it for both.", show_default="cpu"),
    ] = None,
) -> None:
    """Download every model that these recipes can need, and convert the speech models."""
    from podsum.recipe import find_recipe

    found = [find_recipe(name) for name in recipes or ["default"]]
    for line in _download(found, processors or [Processor.cpu]):
        typer.echo(line)


def _download(recipes: Iterable["Recipe"], processors: Iterable[Processor]) -> Iterator[str]:
    from podsum.listening import DRAFT_MODEL, FOREIGN_DRAFT_MODEL, PASSAGE_MODEL
    from podsum.models.library import Models
    from podsum.models.speech import converted

    for recipe in recipes:
        # Loading finds the models that a checkpoint rests on, and shows that the files are whole.
        for variant in dict.fromkeys([recipe, recipe.for_language("und")]):
            Models("cpu").load(variant)
        yield f"the recipe {recipe.name} is ready"
    for processor in dict.fromkeys(processors):
        for name in (DRAFT_MODEL, FOREIGN_DRAFT_MODEL, PASSAGE_MODEL):
            converted(name, _SPEECH_PRECISIONS[processor])
            yield f"{name} is ready for {processor}"
