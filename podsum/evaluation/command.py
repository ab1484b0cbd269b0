"""The `podsum evaluate` command."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from podsum.options import DeviceOption

if TYPE_CHECKING:
    from podsum.evaluation.comparison import Comparison


def evaluate(
    catalogue: Annotated[
        list[Path], typer.Argument(help="Manifests with descriptions, or folders of them.")
    ],
    recipe: Annotated[
        list[str] | None,
        typer.Option(
            help="A recipe's name or .toml file, or none. Repeatable.", show_default="default"
        ),
    ] = None,
    baseline: Annotated[
        list[str] | None,
        typer.Option(
            help="first-minute, lexrank, bart, plain-prompt or none. Repeatable.",
            show_default="all four",
        ),
    ] = None,
    per_show: Annotated[
        int | None, typer.Option(min=1, help="Episodes to take of each show.", show_default="all")
    ] = None,
    skip: Annotated[
        int, typer.Option(min=0, help="Episodes to pass over in each show, to keep them apart.")
    ] = 0,
    out: Annotated[
        Path, typer.Option(file_okay=False, help="For the JSON, the page and the cache.")
    ] = Path("evaluation"),
    json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Run the recipes again, even where they are cached.")
    ] = False,
    device: DeviceOption = "auto",
) -> None:
    """Compare recipes with baselines, against the creators' own descriptions."""
    from podsum.catalogue import read_catalogue
    from podsum.errors import BadEpisode
    from podsum.evaluation.cases import sample
    from podsum.recipe import find_recipe

    names = dict.fromkeys(recipe or ["default"])
    recipes = [find_recipe(name) for name in names if name.lower() != "none"]
    entries = sample(read_catalogue(catalogue), per_show, skip)
    if not entries:
        raise BadEpisode(f"there is no episode in {', '.join(map(str, catalogue))}")

    from podsum.evaluation.comparison import FILE
    from podsum.evaluation.page import write_page
    from podsum.evaluation.run import run_evaluation

    key = os.environ.get("PODSUM_ENDPOINT_KEY")
    comparison = run_evaluation(entries, recipes, baseline or [], out, device, key, refresh)
    (out / FILE).write_text(comparison.model_dump_json(indent=1), encoding="utf-8")
    page = write_page(comparison, out)
    if json:
        typer.echo(comparison.model_dump_json())
    else:
        _show(comparison)
    for episode in comparison.episodes:
        for name, scored in episode.summaries.items():
            if failure := scored.output.failure:
                typer.echo(f"{name} failed on {episode.id!r}: {failure}", err=True)
    typer.echo(f"Side by side: {page}", err=True)


def _show(comparison: "Comparison") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    head, *rows = comparison.table()
    table = Table(
        *(Column(name, overflow="fold") for name in head),
        box=box.SIMPLE_HEAD,
        caption="Means, with 95% bootstrap intervals",
    )
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False)
    if not console.is_terminal:  # a file has no edge to wrap at
        console.width = 32 * len(head)
    console.print(table)
