"""Prometheus metrics: this node's calls, over all its processes, and the portal's status."""

import os
from collections.abc import Iterator
from datetime import datetime

from django.db import DatabaseError, InterfaceError
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from memoryportal.operations.status import Status

# Other methods count as "other": callers can invent methods, and labels are never dropped.
METHODS = frozenset({"DELETE", "GET", "HEAD", "MCP", "OPTIONS", "PATCH", "POST", "PUT"})
BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

_calls = Counter(
    "memoryportal_requests",
    "Requests and MCP tool calls that this node has answered.",
    ["method", "route", "status"],
    registry=None,
)
_durations = Histogram(
    "memoryportal_request_seconds", "How long they took.", ["route"], buckets=BUCKETS, registry=None
)


def count_call(method: str, route: str, status: int, seconds: float) -> None:
    _calls.labels(method if method in METHODS else "other", route, status).inc()
    _durations.labels(route).observe(seconds)


def exposition() -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_calls)
        registry.register(_durations)
    registry.register(_StatusCollector())
    return generate_latest(registry)


class _StatusCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        status = Status()
        yield InfoMetricFamily("memoryportal", "The release.", {"version": status.version})
        try:
            from_database = _from_database(status)
        except (DatabaseError, InterfaceError):
            from_database = []
        for name, meaning, value in [
            ("database_up", "Whether the database answers.", bool(from_database)),
            ("model_loaded", "Whether this node ranks with the embedding model.", status.has_model),
            ("disk_free_bytes", "Room in this node's data folder.", status.free_bytes),
            *from_database,
        ]:
            yield GaugeMetricFamily(f"memoryportal_{name}", meaning, value)


def _from_database(status: Status) -> list[tuple[str, str, float]]:
    queue, mirrors = status.queue, status.mirrors
    unsent = status.audit_backlog.events if status.audit_backlog else 0
    return [
        ("database_bytes", "The size of the database.", status.database_bytes),
        ("worker_up", "Whether a worker reported in the last 3 minutes.", status.worker_is_alive),
        ("last_sweep_timestamp_seconds", "The last scheduled expiry.", _epoch(status.swept_at)),
        ("tasks_waiting", "Tasks that no worker has taken.", queue["waiting"]),
        ("tasks_taken", "Tasks that run, or await a second try.", queue["taken"]),
        ("tasks_failed", "Tasks that failed in the last day.", queue["failed_in_a_day"]),
        ("mirrors", "Repositories with a clone URL.", mirrors["total"]),
        ("mirrors_failing", "Mirrors whose last fetch failed.", mirrors["failing"]),
        (
            "mirrors_behind",
            "Mirrors that this node has yet to catch up with.",
            mirrors["behind_here"],
        ),
        ("embedding_backlog", "Memories without vectors.", status.embedding_backlog),
        ("audit_stream_backlog", "Audit events yet to be streamed.", unsent),
    ]


def _epoch(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0
