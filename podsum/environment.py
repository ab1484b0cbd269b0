"""The PODSUM_* environment variables that apply with and without the service."""

from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from podsum.errors import BadSetting
from podsum.limits import DEFAULT_LIMITS, Limits

PREFIX = "PODSUM_"


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    max_audio_seconds: PositiveFloat = DEFAULT_LIMITS.audio_seconds
    max_audio_bytes: PositiveInt = DEFAULT_LIMITS.audio_bytes
    max_transcript_bytes: PositiveInt = DEFAULT_LIMITS.transcript_bytes
    max_frames_bytes: PositiveInt = DEFAULT_LIMITS.frames_bytes
    max_nesting: int = Field(default=DEFAULT_LIMITS.nesting, ge=8, le=200)

    @classmethod
    def read(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            faults = [
                f"{variable(str(e['loc'][0]))}: {e['msg']}" if e["loc"] else str(e["ctx"]["error"])
                for e in error.errors()
            ]
            # The cause quotes values, secrets among them.
            raise BadSetting("; ".join(faults)) from None

    @property
    def limits(self) -> Limits:
        return Limits(
            audio_seconds=self.max_audio_seconds,
            audio_bytes=self.max_audio_bytes,
            transcript_bytes=self.max_transcript_bytes,
            frames_bytes=self.max_frames_bytes,
            nesting=self.max_nesting,
        )


def variable(field: str) -> str:
    return PREFIX + field.upper()
