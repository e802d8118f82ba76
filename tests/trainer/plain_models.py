"""Every model as its paper writes it: one report a row, no cache, and torch's own layers.

These read a model's parameters and share none of its arithmetic. `plain_model` has m-linear.
Shapes: R reports, T words, N regions, W width.
"""

import math

import torch
import torch.nn.functional as F

from rewardtune.trainer.data.text import END
from rewardtune.trainer.settings import TRANSFORMERS
from tests.trainer import plain_model


def lstm(gates, candidate, cell):
    admit, keep, emit = gates.sigmoid().chunk(3, 1)
    cell = keep * cell + admit * candidate
    return emit * cell.tanh(), cell


def tanh_lstm(parts, cell):
    return lstm(parts[:, : -cell.shape[1]], parts[:, -cell.shape[1] :].tanh(), cell)


def maxout(parts):
    return parts.unflatten(1, (2, -1)).amax(1)


def additive(layer, query, keys, values):
    return (layer.score((keys + layer.query(query)[:, None]).tanh()).softmax(1) * values).sum(1)


def recurrent(model, regions, words):
    name, width, mean = model.settings.model, model.settings.width, regions.mean(1)
    hidden = cell = query = query_cell = torch.zeros_like(mean)
    keys = None if name == "no-attention" else model.attention.key(regions)
    for word in words.unbind(1):
        attended = 0
        if name == "no-attention":
            hidden, cell = tanh_lstm(model.lstm(torch.cat([word, mean, hidden], 1)), cell)
        elif name == "att2in":
            seen = model.into_cell(additive(model.attention, hidden, keys, regions))
            gates, candidates = model.lstm(torch.cat([word, hidden], 1)).split(3 * width, 1)
            hidden, cell = lstm(gates, maxout(candidates + seen), cell)
        elif name == "top-down":
            looking = model.looking(torch.cat([hidden, mean, word, query], 1))
            query, query_cell = tanh_lstm(looking, query_cell)
            seen = additive(model.attention, query, keys, regions)
            hidden, cell = tanh_lstm(model.writing(torch.cat([seen, query, hidden], 1)), cell)
        else:
            parts = model.lstm(torch.cat([word, mean, hidden], 1))
            reveal, gates, rest = parts.tensor_split([width, 4 * width], 1)
            hidden, cell = lstm(gates, maxout(rest) if name == "adaatt-mo" else rest.tanh(), cell)
            sentinel = (reveal.sigmoid() * cell.tanh())[:, None]
            all_keys = torch.cat([keys, model.sentinel_key(sentinel)], 1)
            attended = additive(
                model.attention, hidden, all_keys, torch.cat([regions, sentinel], 1)
            )
        yield hidden + attended


def sentence_by_sentence(model, regions, words, previous):
    """[T, W] for one report."""
    keys, seen, begun = model.attention.key(regions), regions.mean(1), 0
    lower = upper = lower_cell = upper_cell = zeros = torch.zeros_like(seen)
    outputs = []
    for at, word in enumerate(words.split(1)):
        if model.is_full_stop[previous[at]]:
            windows = F.pad(words[begun : at + 1], (0, 0, 2, 0)).unfold(0, 3, 1).mT.flatten(1)
            lower = upper = model.summarise(F.relu(model.convolve(windows)).amax(0)[None]).tanh()
            seen = additive(model.attention, lower, keys, regions)
            lower_cell, upper_cell, begun = zeros, zeros, at + 1
        lower, lower_cell = tanh_lstm(model.lower(torch.cat([word, seen, lower], 1)), lower_cell)
        upper, upper_cell = tanh_lstm(model.upper(torch.cat([lower, upper], 1)), upper_cell)
        outputs.append(upper)
    return torch.cat(outputs)


def relational_memory(layer, words, attend):
    """[R, T, M * W]"""
    rows, history = layer.first.expand(len(words), -1, -1), []
    for word in words.split(1, 1):
        found = attend(layer.query(rows), *layer.pair(torch.cat([rows, word], 1)).chunk(2, 2))
        candidate = layer.contract(F.relu(layer.expand(found + rows))) + found + rows
        keep, admit = (layer.gates_by_word(word) + layer.gates_by_row(rows.tanh())).chunk(2, 2)
        rows = keep.sigmoid() * rows + admit.sigmoid() * candidate.tanh()
        history.append(rows.flatten(1))
    return torch.stack(history, 1)


def transformer(model, regions, words):
    heads, width = model.settings.heads, model.settings.width
    meshed = model.settings.model in ("meshed-memory", "progressive")

    def attend(queries, keys, values, mask=0):
        q, k, v = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (queries, keys, values))
        weights = (q @ k.mT / math.sqrt(width / heads) + mask).softmax(3)
        return (weights @ v).transpose(1, 2).flatten(2)

    def end(layer, inputs, inner):
        return layer.end.norm(inputs + layer.end.project(inner))

    def feed_forward(layer, inputs):
        return end(layer, inputs, F.relu(layer.expand(inputs)))

    levels = []
    for block in model.encoder_blocks:
        queries, *pair = block.attention.project(regions).chunk(3, 2)
        if meshed:
            slots = block.slots.transpose(1, 2).reshape(2, 1, 40, width)
            pair = torch.cat([torch.stack(pair), slots.expand(-1, len(regions), -1, -1)], 2)
        regions = end(block.attention, regions, attend(queries, *pair))
        regions = feed_forward(block.feed_forward, regions)
        levels.append(regions)

    length = words.shape[1]
    words = words + words.new_tensor(
        [
            [wave(at / 10_000 ** (i / width)) for i in range(0, width, 2) for wave in _WAVES]
            for at in range(length)
        ]
    )
    future = words.new_full((length, length), -math.inf).triu(1)
    is_r2gen = model.settings.model == "r2gen"
    condition = relational_memory(model.relational, words, attend) if is_r2gen else None

    def conditioned(block, number, normed):
        if not is_r2gen:
            return normed
        layer = block.affines[number]
        scale, shift = layer.predict(F.relu(layer.hidden(condition))).chunk(2, 2)
        return (1 + scale) * normed + shift

    for block in model.decoder_blocks:
        own = attend(*block.attention.project(words).chunk(3, 2), future)
        words, cross = conditioned(block, 0, end(block.attention, words, own)), block.cross
        seen = [
            end(cross, words, attend(cross.query(words), *cross.pair(level).chunk(2, 2)))
            for level in levels
        ]
        mixed = conditioned(block, 1, seen[-1])
        if meshed:
            gated = zip(block.gates, seen, strict=True)
            mixed = sum(gate(torch.cat([words, x], 2)).sigmoid() * x for gate, x in gated)
            mixed = mixed / math.sqrt(len(levels))
        words = conditioned(block, 2, feed_forward(block.feed_forward, mixed))
    return words.unbind(1)


_WAVES = math.sin, math.cos


def distributions(model, features, tokens):
    """Log-probabilities [R, T, V] of each next word along `tokens`, from features [R, N, C]."""
    if model.settings.model in ("m-linear", "x-linear"):
        return plain_model.distributions(model, features, tokens)
    regions = model.region_norm(F.celu(model.embed_regions(features), 1.3))
    words = model.embed_words(previous := F.pad(tokens, (1, -1), value=END))
    if model.settings.model == "mrma":
        reports = zip(regions.split(1), words, previous, strict=True)
        outputs = torch.stack([sentence_by_sentence(model, *report) for report in reports])
        return model.predict(outputs).log_softmax(2)
    decode = transformer if model.settings.model in TRANSFORMERS else recurrent
    return model.predict(torch.stack(list(decode(model, regions, words)), 1)).log_softmax(2)


def log_probabilities(model, features, tokens):
    return plain_model.of_tokens(distributions(model, features, tokens), tokens)
