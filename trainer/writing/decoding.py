"""Choosing words: greedily, by sampling, or with a beam.

Shapes: B studies, S slots per study, R = B * S reports in study order, T words, V vocabulary.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from rewardtune.trainer.data.text import END
from rewardtune.trainer.hardware import autocast, resolve_precision
from rewardtune.trainer.models.interface import Dropout, Memory, ParallelModel, ReportModel
from rewardtune.trainer.settings import Decoding, Recipe
from rewardtune.trainer.writing.prefixes import sharing_pays, unroll_shared
from rewardtune.trainer.writing.rollout import (
    REPACK_SHARE,
    Pause,
    Rollout,
    follow,
    take_studies,
    time_to_check,
    unroll,
)


@torch.inference_mode()
def write(model: ReportModel, features: Tensor, decoding: Decoding) -> Tensor:
    """Tokens [B, T] for features [B, regions, channels], in the precision of pretraining."""
    settings, penalty = model.settings, decoding.repetition_penalty
    with autocast(
        model.device, resolve_precision(settings.precision, model.device, settings.width)
    ):
        memory = model.encode(features)
        if decoding.beam == 1:
            return greedy(model, memory, settings.max_length, penalty)
        return beam_search(model, memory, settings.max_length, penalty, decoding.beam)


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
    predict = model.predictor()

    def choose(outputs: Tensor, own: Tensor | slice, _rows: Tensor, written: Tensor) -> Tensor:
        return _likeliest(predict(outputs)[own], written, penalty)

    return unroll(model, memory, 1, max_length, choose).tokens


def sample(
    model: ReportModel, memory: Memory, recipe: Recipe, max_length: int, pause: Pause | None = None
) -> Rollout:
    """The recipe's samples of each study, and after them its greedy baseline if it has one.

    A large decoder spends its time on reading its weights, so the baseline rides along cheaply.
    """
    device, predict = model.device, model.predictor(recipe.temperature)
    with_greedy = recipe.baseline != "other-samples"
    count, slots = len(memory[0]), recipe.samples + with_greedy
    is_greedy = torch.arange(count * slots, device=device) % slots == recipe.samples
    dropout: Dropout = recipe.dropout
    if with_greedy and recipe.dropout:
        dropout = recipe.dropout * ~is_greedy.view(count, slots, 1)
    # Drawn ahead, so that trials which share a seed share their luck however long reports run.
    luck = torch.rand(max_length, count * slots, 1, device=device)

    def choose(outputs: Tensor, own: Tensor | slice, rows: Tensor, written: Tensor) -> Tensor:
        logits = predict(outputs)
        cumulative = logits.softmax(1).cumsum_(1)[own]
        drawn = luck[written.shape[1]].index_select(0, rows) * cumulative[:, -1:]
        # The clamp keeps NaN from becoming an index; the loss then reports it.
        words = torch.searchsorted(cumulative, drawn).squeeze(1).clamp_(max=logits.shape[1] - 1)
        if not with_greedy:
            return words
        penalty = recipe.baseline == "greedy-with-penalty"
        best = _likeliest(logits[own] * recipe.temperature, written, penalty)
        return torch.where(is_greedy[rows], best, words)

    # One pass along the finished samples is far cheaper to differentiate than a growing cache.
    # But it would draw other dropout masks than those that the samples came from.
    second_pass = (
        isinstance(model, ParallelModel) and torch.is_grad_enabled() and not recipe.dropout
    )

    def roll(pause: Pause | None) -> Rollout:
        if not recipe.dropout and not pause and sharing_pays(memory):
            return unroll_shared(model, memory, slots, max_length, choose)
        return unroll(model, memory, slots, max_length, choose, dropout, pause)

    if not second_pass:
        return roll(pause)

    def pause_before_it(going: Tensor, rollout: Callable[[], Rollout]) -> None:
        assert pause is not None
        pause(going, lambda: follow(model, memory, rollout().tokens))

    with torch.no_grad():
        first = roll(pause and pause_before_it)
    return follow(model, memory, first.tokens)


@torch.no_grad()
def beam_search(
    model: ReportModel, memory: Memory, max_length: int, penalty: bool, beam: int
) -> Tensor:
    """Tokens [B, T] of the likeliest report found. A finished report stays in the beam."""
    device, count = model.device, len(memory[0])
    step, predict, state = model.decoder(), model.predictor(), model.initial_state(memory, beam)
    best = torch.full((count, max_length), END, device=device)
    studies = torch.arange(count, device=device)
    written = best.new_empty(count, beam, 0)
    words = best.new_full((count, beam), END)
    totals = torch.full((count, beam), -torch.inf, device=device)
    totals[:, 0] = 0

    for position in range(max_length):
        outputs, state = step(memory, state, words, 0.0)
        scores = predict(outputs.flatten(0, 1)).log_softmax(1)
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
        if time_to_check(position, device):
            going = (words[:, 0] != END).nonzero().squeeze(1)
            if not len(going):
                break
            if len(going) <= REPACK_SHARE * len(studies):
                memory, state = take_studies(memory, going), take_studies(state, going)
                studies, written, words, totals = take_studies(
                    (studies, written, words, totals), going
                )
    return best


def _likeliest(logits: Tensor, written: Tensor, penalty: bool) -> Tensor:
    return (penalise_repeats(logits, written) if penalty else logits).argmax(1)


def _take_slots(part: Tensor, slots: Tensor) -> Tensor:
    return part[torch.arange(len(part), device=part.device).unsqueeze(1), slots]
