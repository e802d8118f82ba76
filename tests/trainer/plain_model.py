"""The m-linear model as the paper writes it: one equation a line, one report a row.

It reads an `MLinear`'s parameters and shares none of its arithmetic.
Shapes: R reports, N regions, W width, H heads of size D.
"""

import torch
import torch.nn.functional as F

from rewardtune.trainer.data.text import END


def projections(pair):
    """The two sides of Eq. 1-2, each a function from [..., W] to [..., H, D]."""
    _, heads, size = pair.scale.shape

    def side(weight, bias, scale, shift):
        def project(inputs):
            rows = F.celu(F.linear(inputs, weight, bias), 1.3).reshape(-1, heads * size)
            normed = F.group_norm(rows, heads, scale.flatten(), shift.flatten())
            return normed.view(*inputs.shape[:-1], heads, size)

        return project

    linear = pair.linear
    return tuple(map(side, linear.weight.chunk(2), linear.bias.chunk(2), pair.scale, pair.shift))


def attention(layer, regions):
    """A function from a query [R, W] to what it attends to in the regions."""
    keys, values = (
        side(regions).transpose(1, 2).contiguous() for side in projections(layer.region)
    )
    key_side, value_side = projections(layer.query)

    def attend(query):
        query_key = keys * key_side(query).unsqueeze(2)  # Eq. 1: [R, H, N, D]
        joint = F.relu(layer.joint(query_key))  # Eq. 3
        spatial_weights = layer.spatial(joint).softmax(2)  # Eq. 4-5
        channel_weights = layer.excite(joint.mean(2, keepdim=True)).sigmoid()  # Eq. 6-8
        spatial = (spatial_weights * values).sum(2)
        if hasattr(layer, "pool"):  # Eq. 9
            channel = layer.pool((channel_weights * values).transpose(2, 3)).squeeze(3)
            merged = layer.merge(torch.cat([channel, spatial], 2))
        else:  # x-linear
            merged = channel_weights.squeeze(2) * spatial
        return (merged * value_side(query)).flatten(1)  # Eq. 2

    return attend


def encode(model, features, dropout=0.0):
    embedded = model.embed_regions(features)
    if model.hint:
        embedded = 0.15 * embedded + model.hint(features, None)
    regions = F.dropout(model.region_norm(F.celu(embedded, 1.3)), dropout)
    queries = [regions.mean(1)]
    for block in model.blocks:
        attended = attention(block.attention, regions)(queries[-1])  # Eq. 10
        queries.append(F.dropout(attended, dropout))
        both = torch.cat([queries[-1].unsqueeze(1).expand_as(regions), regions], 2)
        weight = torch.cat([block.update_from_query.weight, block.update_from_region.weight], 1)
        update = F.relu(F.linear(both, weight, block.update_from_region.bias))
        regions = block.norm(F.dropout(update, dropout) + regions)  # Eq. 11-12
    return model.summary_norm(model.summarise(torch.cat(queries, 1))), regions  # Eq. 13


def decoder(model, summary, regions, dropout=0.0):
    """The first state, and a function from a state and words [R] to logits and the next state."""
    attend = attention(model.attention, regions)

    def step(state, words):
        hidden, cell, context = state
        embedded = F.dropout(model.embed_words(words), dropout)
        inputs = torch.cat([embedded, summary + context, hidden], 1)
        admit, keep, emit, candidate = model.lstm(inputs).chunk(4, 1)  # Eq. 14
        cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
        hidden = emit.sigmoid() * cell.tanh()
        fused = model.fuse_norm(model.fuse(torch.cat([hidden, attend(hidden)], 1)))  # Eq. 15
        context = F.dropout(F.glu(model.gate(torch.cat([fused, hidden], 1))), dropout)  # Eq. 16
        return model.predict(context), (hidden, cell, context)  # Eq. 17

    return (torch.zeros_like(summary),) * 3, step


def distributions(model, features, tokens, dropout=0.0):
    """Log-probabilities [R, T, V] of each next word along `tokens`, from features [R, N, C]."""
    state, step = decoder(model, *encode(model, features, dropout), dropout)
    found = []
    for words in F.pad(tokens, (1, -1), value=END).unbind(1):
        logits, state = step(state, words)
        found.append(logits.log_softmax(1))
    return torch.stack(found, 1)


def log_probabilities(model, features, tokens, dropout=0.0):
    return of_tokens(distributions(model, features, tokens, dropout), tokens)


def of_tokens(found, tokens):
    """[R, T]: of each word and of the end token, then zeros."""
    chosen = found.gather(2, tokens.unsqueeze(2))
    return chosen.squeeze(2) * F.pad(tokens != END, (1, -1), value=True)
