"""Metrics for Prometheus. No label holds a name or an id: they are private, and unbounded."""

import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.searches import Status
from rewardtune.search_service.service import Service
from rewardtune.search_service.store.counts import count_work

_STATUSES = get_args(Status)
_TRIAL_STATES = ("queued", "running", "trained", "reused", "blended", "failed", "skipped")


class Metrics(Collector):
    """All but the requests' are read from the store at each scrape, and so outlast a restart."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self.requests = Histogram(
            "rewardtune_request_seconds",
            "Time to answer a request.",
            ["route", "status"],
            buckets=(0.01, 0.1, 1, 10),
            registry=self._registry,
        )

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        with self._service.read() as reader:
            counts = count_work(reader.db)
            datasets = Counter[str](dataset.status for dataset in reader.assets(Dataset))
            bases = Counter[str](base.status for base in reader.assets(Base))
        yield _counts("searches", "Searches.", "status", _STATUSES, counts.searches)
        yield _counts("datasets", "Datasets.", "status", _STATUSES, datasets)
        yield _counts("bases", "Bases.", "status", _STATUSES, bases)
        yield _counts("trials", "Trials of all searches.", "state", _TRIAL_STATES, counts.trials)
        yield _gauge("runner_seconds", "Runner time that searches paid.", counts.seconds_paid)

        resources = self._service.resources()
        yield _gauge("cpus", "Cores to train on.", resources.cpus)
        yield _gauge("cpus_in_use", "Cores at work.", resources.cpus_in_use)
        yield _gauge("gpus", "GPUs to train on.", resources.gpus or 0)
        yield _gauge("gpus_in_use", "GPUs at work.", resources.gpus_in_use)
        free = shutil.disk_usage(self._service.home.root).free
        yield _gauge("home_free_bytes", "Free space on the home folder's disk.", free)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"rewardtune_{name}", meaning, value)


def _counts(
    name: str, meaning: str, label: str, known: Iterable[str], counts: Mapping[str, int]
) -> Metric:
    family = GaugeMetricFamily(f"rewardtune_{name}", meaning, labels=[label])
    # Zeros are given too, or an alert would miss the first failure.
    for value, count in (dict.fromkeys(known, 0) | dict(counts)).items():
        family.add_metric([value], count)
    return family


class CountedRequests:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._requests = app, metrics.requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, status = time.perf_counter(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        finally:
            route = getattr(scope.get("route"), "name", None) or "other"
            self._requests.labels(route, status).observe(time.perf_counter() - began)
