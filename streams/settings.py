"""The PODSUM_* environment variables. docs/service.md describes each."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    DirectoryPath,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from podsum.errors import BadSetting
from podsum.limits import DEFAULT_LIMITS, Limits

PREFIX = "PODSUM_"


def _split(value: object) -> object:
    return [v.strip() for v in value.split(",") if v.strip()] if isinstance(value, str) else value


Upper = BeforeValidator(str.upper)
Commas = BeforeValidator(_split)
Address = Annotated[str, Field(pattern=r"^[^\s/@]+:\d{1,5}$")]
KafkaName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,200}$")]
Protocol = Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    kafka_brokers: Annotated[tuple[Address, ...], NoDecode, Commas] = ("localhost:9092",)
    kafka_security_protocol: Annotated[Protocol, Upper] = "PLAINTEXT"
    kafka_sasl_mechanism: Annotated[Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], Upper] = (
        "PLAIN"
    )
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    kafka_group: KafkaName = "podsum"
    kafka_session_timeout_s: float = Field(default=30, ge=1, le=300)
    kafka_topic_prefix: KafkaName = "podsum"
    kafka_create_topics: bool = True
    kafka_partitions: PositiveInt = 12
    kafka_replication: PositiveInt | None = None

    s3_bucket: str | None = None
    s3_prefix: str = Field(default="podsum/", pattern=r"^([A-Za-z0-9_-][A-Za-z0-9._-]*/)*$")
    s3_source_buckets: Annotated[tuple[str, ...], NoDecode, Commas] = ()
    allowed_hosts: Annotated[tuple[str, ...], NoDecode, Commas] = ()
    public_base_url: str | None = Field(default=None, pattern=r"^https?://[^\s?#@]+$")

    recipe: str = "default"
    recipe_files: Annotated[tuple[FilePath, ...], NoDecode, Commas] = ()
    device: str = "auto"
    endpoint_key: SecretStr | None = None

    http_host: str = "127.0.0.1"
    http_port: int = Field(default=9464, ge=0, le=65535)
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], Upper] = "INFO"
    scratch_dir: DirectoryPath | None = None

    jobs_in_flight: int = Field(default=2, ge=1, le=32)
    batch_tokens: int | None = Field(default=None, ge=0, le=100_000)
    batch_wait_s: float = Field(default=1, ge=0, le=60)
    job_timeout_s: PositiveFloat = 7200
    max_attempts: PositiveInt = 3
    download_tries: PositiveInt = 6
    download_timeout_s: PositiveFloat = 900
    drain_s: float = Field(default=120, ge=0)
    stall_s: PositiveFloat = 180
    startup_wait_s: PositiveFloat = 30

    max_audio_seconds: PositiveFloat = DEFAULT_LIMITS.audio_seconds
    max_audio_bytes: PositiveInt = DEFAULT_LIMITS.audio_bytes
    max_transcript_bytes: PositiveInt = DEFAULT_LIMITS.transcript_bytes
    max_frames_bytes: PositiveInt = DEFAULT_LIMITS.frames_bytes
    max_nesting: int = Field(default=DEFAULT_LIMITS.nesting, ge=8, le=200)
    max_event_bytes: int = Field(default=1_000_000, ge=100_000, le=100_000_000)

    @property
    def uses_tls(self) -> bool:
        return self.kafka_security_protocol in ("SSL", "SASL_SSL")

    @property
    def uses_sasl(self) -> bool:
        return self.kafka_security_protocol.startswith("SASL")

    @property
    def limits(self) -> Limits:
        return Limits(
            audio_seconds=self.max_audio_seconds,
            audio_bytes=self.max_audio_bytes,
            transcript_bytes=self.max_transcript_bytes,
            frames_bytes=self.max_frames_bytes,
            nesting=self.max_nesting,
        )

    @model_validator(mode="after")
    def _security_is_what_it_seems(self) -> Self:
        protocol = f"PODSUM_KAFKA_SECURITY_PROTOCOL is {self.kafka_security_protocol}"
        files: list[Path | None] = [self.kafka_ca_file, self.kafka_cert_file, self.kafka_key_file]
        if any(files) and not self.uses_tls:
            raise ValueError(f"a PODSUM_KAFKA_*_FILE is set for TLS, but {protocol}")
        if bool(self.kafka_cert_file) != bool(self.kafka_key_file):
            raise ValueError("PODSUM_KAFKA_CERT_FILE and PODSUM_KAFKA_KEY_FILE go together")
        if {bool(self.kafka_username), bool(self.kafka_password)} != {self.uses_sasl}:
            need = "must both be set" if self.uses_sasl else "would go unused"
            raise ValueError(f"{protocol}: PODSUM_KAFKA_USERNAME and PODSUM_KAFKA_PASSWORD {need}")
        return self


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = [
            f"{variable(str(e['loc'][0]))}: {e['msg']}" if e["loc"] else str(e["ctx"]["error"])
            for e in error.errors()
        ]
        raise BadSetting("; ".join(faults)) from None  # the cause quotes values, secrets among them


def variable(field: str) -> str:
    return PREFIX + field.upper()


def unknown_variables() -> list[str]:
    """Likely misspellings. They cannot be refused: Kubernetes adds names with this prefix."""
    known = set(map(variable, Settings.model_fields))
    return sorted(name for name in os.environ if name.startswith(PREFIX) and name not in known)
