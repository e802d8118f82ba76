"""A training step's pass over words, run as written or replayed from CUDA graphs.

A pass is thousands of small kernels, and a GPU spends most of it waiting for the host to launch
them. A graph launches them all at once, but cannot stop when the last report has ended. So the
loop is captured in stretches, with one backward graph for each place at which it may stop.

Shapes: R reports, T words.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn

from rewardtune.trainer.hardware import autocast, seeded
from rewardtune.trainer.models.interface import ReportModel
from rewardtune.trainer.writing.rollout import Pause, Rollout

Roll = Callable[[ReportModel, tuple[Tensor, ...], Pause | None], Rollout]
"""From a model and a batch, to the reports that it writes or follows."""


class Scored(NamedTuple):
    tokens: Tensor
    """[R, T]"""
    log_probabilities: Tensor
    """[R, T], which can be differentiated once."""


@dataclass(frozen=True)
class Pass:
    model: ReportModel
    roll: Roll
    precision: Literal["fp32", "bf16"]
    temperature: float = 1.0

    def __call__(self, *batch: Tensor) -> Scored:
        return self.score(lambda: self.roll(self.model, batch, None))

    def score(self, rollout: Callable[[], Rollout]) -> Scored:
        with autocast(self.model.device, self.precision):
            done = rollout()
            return Scored(done.tokens, done.log_probabilities(self.model, self.temperature))

    def runner(self, cuda_graphs: bool) -> Callable[..., Scored]:
        """With graphs, batches must keep one shape, and each result lasts until the next call."""
        return _Replay(self) if cuda_graphs and self.model.device.type == "cuda" else self


class _Stretch(NamedTuple):
    graph: torch.cuda.CUDAGraph
    goes_on: Tensor | None
    """Whether any report is unfinished after it. None for the last."""
    rollout: Callable[[], Rollout]


class _Ending(NamedTuple):
    """What follows one stretch, if the pass stops there."""

    forward: torch.cuda.CUDAGraph
    scored: Scored
    upstream: Tensor
    backward: torch.cuda.CUDAGraph


@cache
def _capture_stream() -> torch.cuda.Stream:
    """One for all trainings, since cuBLAS keeps a workspace for each stream that it meets."""
    return torch.cuda.Stream()


class _Replay:
    def __init__(self, plain: Pass) -> None:
        self._parameters = list(plain.model.parameters())
        # The twin shares the values but not their history. Autograd would otherwise refuse to
        # capture an ending after the first update, which changes the parameters in place.
        shared: dict[int, Tensor] = {id(p): nn.Parameter(p.data) for p in self._parameters}
        twin = deepcopy(plain.model, shared | {id(each): each for each in plain.model.buffers()})
        self._pass = Pass(twin, plain.roll, plain.precision, plain.temperature)
        self._stream, self._pool = _capture_stream(), torch.cuda.graph_pool_handle()
        self._stretches: list[_Stretch] = []
        self._endings: dict[int, _Ending] = {}

    def __call__(self, *batch: Tensor) -> Scored:
        if not self._stretches:
            self._batch = tuple(part.clone() for part in batch)
            self._warm_up()
            self._capture_stretches()
        for kept, part in zip(self._batch, batch, strict=True):
            kept.data.copy_(part)  # Unseen by autograd, for the same reason as the twin.
        for number, stretch in enumerate(self._stretches):  # noqa: B007
            stretch.graph.replay()
            if stretch.goes_on is None or not stretch.goes_on:
                break
        if number not in self._endings:
            self._endings[number] = self._capture_ending(stretch)
        ending = self._endings[number]
        ending.forward.replay()
        found = _Replayed.apply(ending, self._gradient, *self._learning)
        return Scored(ending.scored.tokens, found)

    def _roll(self, pause: Pause) -> Rollout:
        return self._pass.roll(self._pass.model, self._batch, pause)

    def _warm_up(self) -> None:
        """Libraries set themselves up at first use, which a graph cannot hold."""
        twins = list(self._pass.model.parameters())
        torch.cuda.synchronize()
        # It must not use up the step's random numbers: a resumed training warms up later.
        with seeded(0, self._pass.model.device), torch.cuda.stream(self._stream):
            found = self._pass.score(lambda: self._roll(lambda *_: None)).log_probabilities
            gradients = torch.autograd.grad(found.sum(), twins, allow_unused=True)
        torch.cuda.synchronize()
        used = [i for i, gradient in enumerate(gradients) if gradient is not None]
        self._twins, self._learning = [twins[i] for i in used], [self._parameters[i] for i in used]
        self._gradient = found.new_empty(sum(twin.numel() for twin in self._twins))

    def _capture_stretches(self) -> None:
        with autocast(self._pass.model.device, self._pass.precision), ExitStack() as capturing:
            graph = capturing.enter_context(self._capturing())

            def pause(going: Tensor, rollout: Callable[[], Rollout]) -> None:
                nonlocal graph
                self._stretches.append(_Stretch(graph, going.any(), rollout))
                capturing.close()
                graph = capturing.enter_context(self._capturing())

            whole = self._roll(pause)
            self._stretches.append(_Stretch(graph, None, lambda: whole))

    def _capture_ending(self, stretch: _Stretch) -> _Ending:
        with self._capturing() as forward:
            scored = self._pass.score(stretch.rollout)
        upstream = torch.empty_like(scored.log_probabilities)
        with self._capturing() as backward:
            # Retained, since every ending differentiates the same stretches.
            parts = torch.autograd.grad(
                scored.log_probabilities, self._twins, upstream, retain_graph=True
            )
            torch.cat([part.flatten() for part in parts], out=self._gradient)
        return _Ending(forward, scored, upstream, backward)

    @contextmanager
    def _capturing(self) -> Iterator[torch.cuda.CUDAGraph]:
        graph = torch.cuda.CUDAGraph()
        # Collecting an earlier training's graphs in the middle of a capture would spoil it.
        gc.disable()
        try:
            with torch.cuda.graph(graph, self._pool, self._stream, "thread_local"):
                yield graph
        finally:
            gc.enable()


class _Replayed(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, ending: _Ending, gradient: Tensor, *parameters: Tensor) -> Tensor:
        ctx.ending, ctx.gradient, ctx.shapes = ending, gradient, [p.shape for p in parameters]
        return ending.scored.log_probabilities.clone()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        ctx.ending.upstream.copy_(upstream)
        ctx.ending.backward.replay()
        parts = ctx.gradient.clone().split([shape.numel() for shape in ctx.shapes])
        return None, None, *map(Tensor.view, parts, ctx.shapes)
