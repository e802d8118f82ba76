"""The m-linear model as the paper writes it: one equation a line, one report a row.

It reads an `MLinear`'s parameters and shares none of its arithmetic.
Shapes: R reports, N regions, W width, H heads of size D.
"""

import torch
import torch.nn.functional as F

from trainer.data.text import END


def project(pair, side, inputs):
    """One side of Eq. 1-2, from [..., W] to [..., H, D]."""
    _, heads, size = pair.scale.shape
    linear = F.linear(inputs, pair.linear.weight.chunk(2)[side], pair.linear.bias.chunk(2)[side])
    rows = F.celu(linear, 1.3).reshape(-1, heads * size)
    normed = F.group_norm(rows, heads, pair.scale[side].flatten(), pair.shift[side].flatten())
    return normed.view(*inputs.shape[:-1], heads, size)


def keys_and_values(layer, regions):
    return tuple(project(layer.region, side, regions).transpose(1, 2) for side in (0, 1))


def attention(layer, query, keys, values):
    query_key = keys * project(layer.query, 0, query).unsqueeze(2)  # Eq. 1: [R, H, N, D]
    joint = F.relu(layer.joint(query_key))  # Eq. 3
    spatial_weights = layer.spatial(joint).softmax(2)  # Eq. 4-5
    channel_weights = layer.excite(joint.mean(2, keepdim=True)).sigmoid()  # Eq. 6-8
    channel = layer.pool((channel_weights * values).transpose(2, 3)).squeeze(3)  # Eq. 9
    spatial = (spatial_weights * values).sum(2)
    merged = layer.merge(torch.cat([channel, spatial], 2))
    return (merged * project(layer.query, 1, query)).flatten(1)  # Eq. 2


def encode(model, features):
    regions = model.region_norm(F.celu(model.embed_regions(features), 1.3))
    queries = [regions.mean(1)]
    for block in model.blocks:
        keys, values = keys_and_values(block.attention, regions)
        queries.append(attention(block.attention, queries[-1], keys, values))  # Eq. 10
        both = torch.cat([queries[-1].unsqueeze(1).expand_as(regions), regions], 2)
        weight = torch.cat([block.update_from_query.weight, block.update_from_region.weight], 1)
        update = F.relu(F.linear(both, weight, block.update_from_region.bias))
        regions = block.norm(update + regions)  # Eq. 11-12
    return model.summary_norm(model.summarise(torch.cat(queries, 1))), regions  # Eq. 13


def distributions(model, features, tokens):
    """Log-probabilities [R, T, V] of each next word along `tokens`, from features [R, N, C]."""
    summary, regions = encode(model, features)
    keys, values = keys_and_values(model.attention, regions)
    hidden = cell = context = torch.zeros_like(summary)
    found = []
    for words in F.pad(tokens, (1, -1), value=END).unbind(1):
        inputs = torch.cat([model.embed_words(words), summary + context, hidden], 1)
        admit, keep, emit, candidate = model.lstm(inputs).chunk(4, 1)  # Eq. 14
        cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
        hidden = emit.sigmoid() * cell.tanh()
        attended = attention(model.attention, hidden, keys, values)  # Eq. 15
        fused = model.fuse_norm(model.fuse(torch.cat([hidden, attended], 1)))
        context = F.glu(model.gate(torch.cat([fused, hidden], 1)))  # Eq. 16
        found.append(model.predict(context).log_softmax(1))  # Eq. 17
    return torch.stack(found, 1)


def log_probabilities(model, features, tokens):
    """[R, T]: of each word and of the end token, then zeros."""
    chosen = distributions(model, features, tokens).gather(2, tokens.unsqueeze(2)).squeeze(2)
    return chosen * F.pad(tokens != END, (1, -1), value=True)
