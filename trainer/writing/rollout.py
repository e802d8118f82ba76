"""The loop over words that sampling, greedy decoding and teacher forcing share.

Shapes: B studies, S slots per study, R = B * S reports in study order, T words, K outputs.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from rewardtune.trainer.data.text import END
from rewardtune.trainer.models.interface import Dropout, Memory, ParallelModel, ReportModel
from rewardtune.trainer.models.linear import join_rows

# Finished reports leave the grid once that shrinks it to this share: each repacking copies.
REPACK_SHARE = 0.85
# In an emptier grid, padding costs more than giving each report a copy of its study's memory.
_MIN_GRID_FILL = 0.65
# A GPU waits whenever the host asks what has finished, so there the host seldom asks.
_GPU_WORDS_PER_CHECK = 8

Choose = Callable[[Tensor, Tensor | slice, Tensor, Tensor], Tensor]
"""To some reports' next words, from outputs, which of those is each report's, the reports' row
numbers, and their words so far."""

_IN_ORDER = slice(None)


class Rollout(NamedTuple):
    tokens: Tensor
    """[R, T]. From its end on, a report holds the end token."""
    outputs: Tensor
    """[K, width]: the model's outputs for the reports that were still on the grid."""
    cells: Tensor
    """Where in the flattened tokens each output belongs."""
    sources: Tensor | None = None
    """Each cell's output, if cells share them."""

    def log_probabilities(self, model: ReportModel, temperature: float = 1.0) -> Tensor:
        """[R, T]: of each word and of the end token, then zeros. One product serves all words."""
        outputs, cells, sources = self.outputs, self.cells, self.sources
        scored = scored_positions(self.tokens)
        if sources is None:
            if outputs.is_cpu:  # A GPU would stand still while the host counted them.
                wanted = scored.flatten()[cells].nonzero().squeeze(1)
                outputs, cells = outputs.index_select(0, wanted), cells[wanted]
            sources = torch.arange(len(cells), device=cells.device)
        every = model.predictor(temperature)(join_rows([outputs])).log_softmax(1)
        values = every.flatten().gather(0, sources * every.shape[1] + self.tokens.flatten()[cells])
        found = values.new_zeros(scored.numel()).index_copy(0, cells, values)
        return found.view_as(scored) * scored


Pause = Callable[[Tensor, Callable[[], Rollout]], None]
"""Told at each place where a pass could stop: which reports go on, and how to stop there."""


def lengths(tokens: Tensor) -> Tensor:
    return (tokens != END).sum(-1)


def scored_positions(tokens: Tensor) -> Tensor:
    """Where a report has a word or its end token. Unscored, ending could not be learnt."""
    return torch.arange(tokens.shape[1], device=tokens.device) <= lengths(tokens).unsqueeze(1)


def follow(
    model: ReportModel,
    memory: Memory,
    tokens: Tensor,
    dropout: float = 0.0,
    pause: Pause | None = None,
) -> Rollout:
    """Teacher forcing along tokens [R, T]."""
    if isinstance(model, ParallelModel):
        previous = F.pad(tokens, (1, -1), value=END).unflatten(0, (len(memory[0]), -1))
        outputs = model.outputs_along(memory, previous, dropout).flatten(0, 2)
        return Rollout(tokens, outputs, torch.arange(tokens.numel(), device=tokens.device))

    def choose(_outputs: Tensor, _own: Tensor | slice, rows: Tensor, written: Tensor) -> Tensor:
        return tokens[rows, written.shape[1]]

    slots = len(tokens) // len(memory[0])
    return unroll(model, memory, slots, tokens.shape[1], choose, dropout, pause)


def unroll(
    model: ReportModel,
    memory: Memory,
    slots: int,
    max_length: int,
    choose: Choose,
    dropout: Dropout = 0.0,
    pause: Pause | None = None,
) -> Rollout:
    """With `pause`, the operations do not depend on the data, and the host reads nothing."""
    device, count = model.device, len(memory[0])
    step, state = model.decoder(), model.initial_state(memory, slots)
    tokens = torch.full((count * slots, max_length), END, device=device)
    grid = torch.arange(count * slots, device=device).view(count, slots)
    words = torch.full_like(grid, END)
    going = torch.ones_like(grid, dtype=torch.bool)
    all_outputs: list[Tensor] = []
    all_cells: list[Tensor] = []

    def up_to(length: int) -> Rollout:
        return Rollout(tokens, torch.cat(all_outputs[:length]), torch.cat(all_cells[:length]))

    for position in range(max_length):
        outputs, state = step(memory, state, words, dropout)
        outputs, rows = outputs.flatten(0, 1), grid.flatten()
        all_outputs.append(outputs)
        all_cells.append(rows * max_length + position)
        with torch.no_grad():
            chosen = choose(outputs, _IN_ORDER, rows, tokens[:, :position].index_select(0, rows))
        words = torch.where(going, chosen.view_as(grid), END)
        going = words != END
        tokens[:, position].index_copy_(0, rows, words.flatten())

        if position + 1 == max_length or not time_to_check(position, device):
            continue
        if pause:
            pause(going, partial(up_to, position + 1))
            continue
        if not (unfinished := int(going.sum())):
            break
        room = REPACK_SHARE * grid.numel()
        if unfinished <= room and (cells := _pack(going)).numel() <= room:
            studies = cells[:, 0] // grid.shape[1]
            if not studies.equal(torch.arange(len(grid), device=device)):
                memory = take_studies(memory, studies)
            state = tuple(_take_cells(part, cells) for part in state)
            grid, words, going = (_take_cells(part, cells) for part in (grid, words, going))
            if isinstance(dropout, Tensor):
                dropout = _take_cells(dropout, cells)
    return up_to(max_length)


def time_to_check(position: int, device: torch.device) -> bool:
    return device.type == "cpu" or (position + 1) % _GPU_WORDS_PER_CHECK == 0


def take_studies(parts: tuple[Tensor, ...], studies: Tensor) -> tuple[Tensor, ...]:
    return tuple(part.index_select(0, studies) for part in parts)


def _pack(going: Tensor) -> Tensor:
    """A grid of cells that holds every unfinished report, each line within one study."""
    per_study = going.sum(1)
    studies, slots = per_study.nonzero(), int(per_study.max())
    if per_study.sum() < _MIN_GRID_FILL * len(studies) * slots:
        return going.flatten().nonzero()
    unfinished_first = going[studies[:, 0]].argsort(dim=1, descending=True, stable=True)
    return studies * going.shape[1] + unfinished_first[:, :slots]


def _take_cells(part: Tensor, cells: Tensor) -> Tensor:
    """A new grid from the old one's cells, which are numbered row by row."""
    return part.flatten(0, 1).index_select(0, cells.flatten()).view(*cells.shape, *part.shape[2:])
