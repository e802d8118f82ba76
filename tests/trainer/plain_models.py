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


def transformer(model, regions, words):
    heads, width = model.settings.heads, model.settings.width
    meshed = model.settings.model != "transformer"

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
    for block in model.decoder_blocks:
        own = attend(*block.attention.project(words).chunk(3, 2), future)
        words, cross = end(block.attention, words, own), block.cross
        seen = [
            end(cross, words, attend(cross.query(words), *cross.pair(level).chunk(2, 2)))
            for level in levels
        ]
        mixed = seen[-1]
        if meshed:
            gated = zip(block.gates, seen, strict=True)
            mixed = sum(gate(torch.cat([words, x], 2)).sigmoid() * x for gate, x in gated)
            mixed = mixed / math.sqrt(len(levels))
        words = feed_forward(block.feed_forward, mixed)
    return words.unbind(1)


_WAVES = math.sin, math.cos


def distributions(model, features, tokens):
    """Log-probabilities [R, T, V] of each next word along `tokens`, from features [R, N, C]."""
    if model.settings.model in ("m-linear", "x-linear"):
        return plain_model.distributions(model, features, tokens)
    regions = model.region_norm(F.celu(model.embed_regions(features), 1.3))
    words = model.embed_words(F.pad(tokens, (1, -1), value=END))
    decode = transformer if model.settings.model in TRANSFORMERS else recurrent
    return model.predict(torch.stack(list(decode(model, regions, words)), 1)).log_softmax(2)


def log_probabilities(model, features, tokens):
    return plain_model.of_tokens(distributions(model, features, tokens), tokens)
