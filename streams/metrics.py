"""Every metric. docs/metrics.md is made from this file. No label holds an episode's id."""

from importlib.metadata import version
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.metrics import MetricWrapperBase

from podsum.result import Result
from podsum.spoken import count_words
from streams.events import LANES, ROLES, Cause


class ChildCollector(ProcessCollector):
    """The `process_*` metrics of whichever process has the id `pid`, and none without one."""

    def __init__(self, namespace: str) -> None:
        self.pid = 0
        super().__init__(namespace, lambda: self.pid, registry=REGISTRY)


REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)
MODEL_PROCESS = ChildCollector("podsum_model")

SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(name, meaning, labels, namespace="podsum", registry=REGISTRY)


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(name, meaning, labels, namespace="podsum", registry=REGISTRY)


def _histogram(name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
    return Histogram(name, meaning, labels, namespace="podsum", registry=REGISTRY, buckets=buckets)


EPISODES = _counter(
    "episodes_total",
    "Episodes that reached a result. A result that is published again is not counted again.",
    "status",
    "reason",
)
LATENCY = _histogram(
    "upload_to_summary_seconds",
    "Time from an episode's Kafka timestamp to its ready result.",
    (*SECONDS, 21600, 86400, 604800),
    "lane",
)
STAGE_SECONDS = _histogram(
    "stage_seconds",
    "Wall time by stage, as in a result's timings. The summarize role reports the stages of both.",
    SECONDS,
    "stage",
)
AUDIO_SECONDS = _counter("audio_seconds_total", "Length of the audio that was staged.")
LAG = _gauge(
    "lag_events",
    "Records not yet finished on this worker's partitions. Sum it over workers.",
    "role",
    "lane",
)
OLDEST_WAITING = _gauge(
    "oldest_waiting_seconds",
    "Age of the oldest unfinished record on this worker's partitions, or 0. Take the maximum.",
    "role",
    "lane",
)
OLDEST_EPISODE = _gauge(
    "oldest_episode_seconds",
    "Time since the oldest unfinished episode that this worker holds was submitted, or 0. "
    "It keeps counting from one role to the other. Take the maximum.",
    "lane",
)
IN_FLIGHT = _gauge(
    "jobs_in_flight",
    "Records being worked on. A worker has it for its own roles, once its models are loaded.",
    "role",
)
KAFKA_UNREACHABLE = _gauge(
    "kafka_unreachable", "1 while the brokers give this worker no offsets. Its lag is then stale."
)
STALLED = _gauge(
    "stalled_seconds", "Time since the consumer last made progress while it could have."
)
RETRIES = _counter("retries_total", "Calls that failed and will be made again.", "cause")
DEAD_LETTERS = _counter("dead_letters_total", "Dead letters published.", "role", "reason")
OVERTAKEN = _counter(
    "overtaken_total", "Records dropped because a later revision or a deletion had won.", "role"
)
REUSED = _counter("reused_total", "Stored work that was used in place of computing it.", "work")
S3_ERRORS = _counter("s3_errors_total", "S3 calls that failed after boto3's own retry.")
BATCH_SIZE = _histogram(
    "batch_size", "Episodes in one call of the model process.", (1, 2, 4, 8, 16, 32), "role"
)
GPU_MEMORY = _gauge(
    "gpu_memory_bytes",
    "GPU memory that torch held after the last model call. Absent on a CPU.",
    "device",
)
MODEL_INFO = _gauge(
    "model_info", "1 for each model of a configured recipe.", "recipe", "part", "model", "version"
)
BUILD_INFO = _gauge(
    "build_info", "1 for the release of podsum, which fixes the speech models.", "version"
)
SUMMARY_SENTENCES = _counter("summary_sentences_total", "Sentences in the summaries written.")
REJECTED_SENTENCES = _counter(
    "rejected_sentences_total", "Drafted sentences that the verifier threw out."
)
FALLBACKS = _counter(
    "fallbacks_total",
    "Ready results that fell back: to quoted sentences from a generator (extractive), "
    "or in any way that provenance.notes lists (noted).",
    "kind",
)
SUMMARY_WORDS = _histogram(
    "summary_words", "Length of each summary written.", (16, 32, 48, 64, 80, 96, 112, 128, 400)
)

# A series that starts at zero lets rate() see its first increase.
CAUSES = get_args(Cause)
STATUSES = [("ready", "none"), ("skipped", "too_little_speech"), ("deleted", "none")]
STAGES = (
    *("fetch", "transcript", "embed", "score", "align", "frames"),
    *("people", "topics", "write", "trailer", "total"),
)
KNOWN_LABELS: dict[MetricWrapperBase, list[tuple[str, ...]]] = {
    EPISODES: [*STATUSES, *(("failed", cause) for cause in CAUSES)],
    LATENCY: [(lane,) for lane in LANES],
    STAGE_SECONDS: [(stage,) for stage in STAGES],
    OLDEST_EPISODE: [(lane,) for lane in LANES],
    RETRIES: [(cause,) for cause in ("kafka", "s3", "download", "model_unavailable", "crash")],
    DEAD_LETTERS: [(role, cause) for role in ROLES for cause in CAUSES],
    OVERTAKEN: [(role,) for role in ROLES],
    REUSED: [(work,) for work in ("transcript", "staged", "result")],
    BATCH_SIZE: [(role,) for role in ROLES],
    FALLBACKS: [("extractive",), ("noted",)],
}


def _start_at_zero() -> None:
    for metric, series in KNOWN_LABELS.items():
        for labels in series:
            metric.labels(*labels)


_start_at_zero()
BUILD_INFO.labels(version("podsum")).set(1)


def count_result(result: Result, cause: Cause | None = None) -> None:
    EPISODES.labels(result.status, cause or dict(STATUSES)[result.status]).inc()


def observe_summary(result: Result, generator_asked: bool) -> None:
    """Count what the model process reports, since it has no metrics of its own."""
    assert result.summary
    assert result.provenance
    for stage, seconds in result.timings.items():
        STAGE_SECONDS.labels(stage).observe(seconds)
    SUMMARY_WORDS.observe(count_words(result.summary.text))
    SUMMARY_SENTENCES.inc(len(result.summary.sentences))
    REJECTED_SENTENCES.inc(result.provenance.rejected_sentences)
    if generator_asked and result.provenance.summary == "extractive":
        FALLBACKS.labels("extractive").inc()
    if result.provenance.notes:
        FALLBACKS.labels("noted").inc()
