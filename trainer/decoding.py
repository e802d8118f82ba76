"""Writing reports word by word: greedily, by sampling, along given words, or with a beam.

Shapes: B studies, S slots per study, R = B * S reports in study order, T words, V vocabulary.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from trainer.data.text import END
from trainer.models.interface import Memory, ReportModel

# Finished reports leave the grid once that shrinks it to this share: each repacking copies.
_REPACK_SHARE = 0.85
# In an emptier grid, padding costs more than giving each report a copy of its study's memory.
_MIN_GRID_FILL = 0.65
# A GPU waits whenever the host asks what has finished, so there the host seldom asks.
_GPU_WORDS_PER_CHECK = 16

Choose = Callable[[Tensor, Tensor, Tensor], Tensor]
"""From some reports' outputs, their row numbers and their words so far, to their next words."""


@dataclass(frozen=True)
class Rollout:
    tokens: Tensor
    """[R, T]. From its end on, a report holds the end token."""
    outputs: list[Tensor]
    """Per position, the model's outputs for the rows that were still on the grid."""
    rows: list[Tensor]

    def log_probabilities(self, model: ReportModel, temperature: float = 1.0) -> Tensor:
        """[R, T]: of each word and of the end token, then zeros. One product serves all words."""
        count, limit = self.tokens.shape
        cells = torch.cat([rows * limit + position for position, rows in enumerate(self.rows)])
        scored = scored_positions(self.tokens).flatten()[cells].nonzero().squeeze(1)
        cells, outputs = cells[scored], torch.cat(self.outputs).index_select(0, scored)
        logits = model.logits(outputs) / temperature
        values = -F.cross_entropy(logits, self.tokens.flatten()[cells], reduction="none")
        return values.new_zeros(count * limit).index_copy(0, cells, values).view(count, limit)


def lengths(tokens: Tensor) -> Tensor:
    return (tokens != END).sum(-1)


def scored_positions(tokens: Tensor) -> Tensor:
    """Where a report has a word or its end token. Unscored, ending could not be learnt."""
    return torch.arange(tokens.shape[1], device=tokens.device) <= lengths(tokens).unsqueeze(1)


def penalise_repeats(scores: Tensor, written: Tensor) -> Tensor:
    """Eq. 18: from scores [R, V] take 1 - exp(-n), where a word would repeat a trigram n times."""
    if written.shape[1] < 3:
        return scores
    follows = written[:, 2:]
    same_start = (written[:, :-2] == written[:, -2:-1]) & (written[:, 1:-1] == written[:, -1:])
    counts = torch.zeros_like(scores).scatter_add_(1, follows, same_start.to(scores.dtype))
    penalty = 1 - torch.exp(-counts.gather(1, follows))
    return scores.scatter(1, follows, scores.gather(1, follows) - penalty)


@torch.no_grad()
def greedy(model: ReportModel, memory: Memory, max_length: int, penalty: bool) -> Tensor:
    """Tokens [B, T]."""

    def choose(outputs: Tensor, _rows: Tensor, written: Tensor) -> Tensor:
        logits = model.logits(outputs)
        return (penalise_repeats(logits, written) if penalty else logits).argmax(1)

    return _unroll(model, memory, 1, max_length, choose, dropout=0.0).tokens


def sample(
    model: ReportModel,
    memory: Memory,
    samples: int,
    max_length: int,
    temperature: float = 1.0,
    dropout: float = 0.0,
) -> Rollout:
    # Drawn ahead, so that trials which share a seed share their luck however long reports run.
    luck = torch.rand(len(memory[0]) * samples, max_length, device=model.device)

    def choose(outputs: Tensor, rows: Tensor, written: Tensor) -> Tensor:
        cumulative = (model.logits(outputs) / temperature).softmax(1).cumsum(1)
        drawn = luck[rows, written.shape[1]].unsqueeze(1) * cumulative[:, -1:]
        # The clamp keeps NaN from becoming an index; the loss then reports it.
        return torch.searchsorted(cumulative, drawn).squeeze(1).clamp_(max=cumulative.shape[1] - 1)

    return _unroll(model, memory, samples, max_length, choose, dropout)


def follow(model: ReportModel, memory: Memory, tokens: Tensor, dropout: float = 0.0) -> Rollout:
    """Teacher forcing along tokens [R, T]."""

    def choose(_outputs: Tensor, rows: Tensor, written: Tensor) -> Tensor:
        return tokens[rows, written.shape[1]]

    return _unroll(model, memory, len(tokens) // len(memory[0]), tokens.shape[1], choose, dropout)


@torch.no_grad()
def beam_search(
    model: ReportModel, memory: Memory, max_length: int, penalty: bool, beam: int
) -> Tensor:
    """Tokens [B, T] of the likeliest report found. A finished report stays in the beam."""
    device, count = model.device, len(memory[0])
    step, state = model.decoder(), model.initial_state(memory, beam)
    best = torch.full((count, max_length), END, device=device)
    studies = torch.arange(count, device=device)
    written = best.new_empty(count, beam, 0)
    words = best.new_full((count, beam), END)
    totals = torch.full((count, beam), -torch.inf, device=device)
    totals[:, 0] = 0

    for position in range(max_length):
        outputs, state = step(memory, state, words)
        scores = model.logits(outputs.flatten(0, 1)).log_softmax(1)
        if penalty:
            scores = penalise_repeats(scores, written.flatten(0, 1))
        vocabulary = scores.shape[1]
        if position:
            ended = words.flatten() == END
            scores.masked_fill_(ended.unsqueeze(1), -torch.inf)[:, END].masked_fill_(ended, 0)
        candidates = totals.unsqueeze(2) + scores.view(-1, beam, vocabulary)
        totals, chosen = candidates.flatten(1).topk(beam)
        parents, words = chosen // vocabulary, chosen % vocabulary
        written = torch.cat([_take_slots(written, parents), words.unsqueeze(2)], 2)
        state = tuple(_take_slots(part, parents) for part in state)
        best[studies, : position + 1] = written[:, 0]

        # Totals only fall, so a study is settled once its best report has ended.
        if _time_to_check(position, device):
            going = (words[:, 0] != END).nonzero().squeeze(1)
            if not len(going):
                break
            if len(going) <= _REPACK_SHARE * len(studies):
                memory, state = _take_studies(memory, going), _take_studies(state, going)
                studies, written, words, totals = _take_studies(
                    (studies, written, words, totals), going
                )
    return best


def _unroll(
    model: ReportModel, memory: Memory, slots: int, max_length: int, choose: Choose, dropout: float
) -> Rollout:
    device, count = model.device, len(memory[0])
    step, state = model.decoder(dropout), model.initial_state(memory, slots)
    rollout = Rollout(torch.full((count * slots, max_length), END, device=device), [], [])
    grid = torch.arange(count * slots, device=device).view(count, slots)
    words = torch.full_like(grid, END)
    going = torch.ones_like(grid, dtype=torch.bool)

    for position in range(max_length):
        outputs, state = step(memory, state, words)
        outputs, rows = outputs.flatten(0, 1), grid.flatten()
        rollout.outputs.append(outputs)
        rollout.rows.append(rows)
        with torch.no_grad():
            chosen = choose(outputs, rows, rollout.tokens[rows, :position])
        words = torch.where(going, chosen.view_as(grid), END)
        going = words != END
        rollout.tokens[rows, position] = words.flatten()

        if _time_to_check(position, device):
            unfinished = int(going.sum())
            if not unfinished:
                break
            if unfinished <= _REPACK_SHARE * grid.numel():
                cells = _pack(going)
                if cells.numel() <= _REPACK_SHARE * grid.numel():
                    memory = _take_studies(memory, cells[:, 0] // grid.shape[1])
                    state = tuple(_take_cells(part, cells) for part in state)
                    grid, words, going = (_take_cells(part, cells) for part in (grid, words, going))
    return rollout


def _pack(going: Tensor) -> Tensor:
    """A grid of cells that holds every unfinished report, each line within one study."""
    per_study = going.sum(1)
    studies, slots = per_study.nonzero(), int(per_study.max())
    if per_study.sum() < _MIN_GRID_FILL * len(studies) * slots:
        return going.flatten().nonzero()
    unfinished_first = going[studies[:, 0]].argsort(dim=1, descending=True, stable=True)
    return studies * going.shape[1] + unfinished_first[:, :slots]


def _time_to_check(position: int, device: torch.device) -> bool:
    return device.type == "cpu" or (position + 1) % _GPU_WORDS_PER_CHECK == 0


def _take_studies(parts: tuple[Tensor, ...], studies: Tensor) -> tuple[Tensor, ...]:
    return tuple(part.index_select(0, studies) for part in parts)


def _take_cells(part: Tensor, cells: Tensor) -> Tensor:
    """A new grid from the old one's cells, which are numbered row by row."""
    return part.flatten(0, 1).index_select(0, cells.flatten()).view(*cells.shape, *part.shape[2:])


def _take_slots(part: Tensor, slots: Tensor) -> Tensor:
    return part[torch.arange(len(part), device=part.device).unsqueeze(1), slots]
