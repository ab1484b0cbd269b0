"""Command-line options that several commands share, and the episodes that they choose."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

if TYPE_CHECKING:
    from podsum.episode import Episode
    from podsum.limits import Limits

DeviceOption = Annotated[str, Option(envvar="PODSUM_DEVICE", help="auto, cpu, cuda or cuda:N.")]
RecipeOption = Annotated[str, Option(help="A shipped recipe's name, or a .toml file.")]

TranscriptOption = Annotated[str | None, Option(help="Without one, podsum transcribes.")]
FramesOption = Annotated[str | None, Option(help="openSMILE frames, as HDF5 or CSV.")]
IdOption = Annotated[str | None, Option(show_default="the file's name")]
PeopleOption = Annotated[
    list[str] | None, Option("--people", "--person", help="A host or guest. Repeat it.")
]
LanguageOption = Annotated[str | None, Option(show_default="detected")]
ManifestOption = Annotated[Path | None, Option(help="Many episodes, as JSON Lines.")]
FeedOption = Annotated[str | None, Option(help="Many episodes, as an RSS file or URL.")]
LimitOption = Annotated[int | None, Option(min=1, help="Only the first so many of them.")]


def chosen_episodes(
    audio: str | None,
    transcript: str | None,
    frames: str | None,
    id: str | None,
    manifest: Path | None,
    feed: str | None,
    limit: int | None,
    limits: "Limits",
    **facts: object,
) -> list["Episode"]:
    """Those of a manifest or a feed, or the one that the other flags describe."""
    from podsum.episode import episode_of
    from podsum.manifest import read_manifest

    if sum(map(bool, (audio or transcript, manifest, feed))) != 1:
        raise BadParameter("give AUDIO or --transcript, or --manifest, or --feed")
    if manifest:
        return read_manifest(manifest)[:limit]
    if feed:
        from podsum.feeds import read_feed

        return read_feed(feed, limit, limits)
    return [episode_of(audio, transcript, frames, id, **facts)]
