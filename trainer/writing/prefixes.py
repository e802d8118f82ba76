"""The loop over words that decodes each distinct beginning of a study's samples once.

Reports are templated, so half of the words of a study's samples follow a beginning that another of
them has too. Shapes: R reports, P distinct beginnings, T words.
"""

import torch
from torch import Tensor

from rewardtune.trainer.data.text import END
from rewardtune.trainer.models.interface import Memory, ReportModel
from rewardtune.trainer.writing.rollout import Choose, Rollout, take_studies

# Each beginning gets a copy of its study's memory, which for more values costs more than it saves.
_MOST_COPIED = 2**15
_ABOVE_ANY_WORD = 2**32


def sharing_pays(memory: Memory) -> bool:
    """A GPU would wait at every word while the host compared the samples."""
    return memory[0].is_cpu and sum(part[0].numel() for part in memory) <= _MOST_COPIED


def unroll_shared(
    model: ReportModel, memory: Memory, slots: int, max_length: int, choose: Choose
) -> Rollout:
    """What `unroll` gives without dropout."""
    count = len(memory[0])
    step, state = model.decoder(), model.initial_state(memory, 1)
    tokens, words = torch.full((count * slots, max_length), END), torch.full((count,), END)
    unfinished = torch.arange(count * slots)
    beginnings = unfinished // slots
    all_outputs: list[Tensor] = []
    all_cells, all_sources, written = [], [], 0

    for position in range(max_length):
        outputs, state = step(memory, state, words.unsqueeze(1), 0.0)
        all_outputs.append(outputs := outputs.flatten(0, 1))
        all_cells.append(unfinished * max_length + position)
        all_sources.append(written + beginnings)
        written += len(outputs)
        with torch.no_grad():
            chosen = choose(outputs, beginnings, unfinished, tokens[unfinished, :position])
        tokens[unfinished, position] = chosen

        going = chosen != END
        if not len(unfinished := unfinished[going]):
            break
        longer = (beginnings * _ABOVE_ANY_WORD + chosen)[going]
        longer, beginnings = longer.unique(return_inverse=True)
        parents, words = longer // _ABOVE_ANY_WORD, longer % _ABOVE_ANY_WORD
        if not parents.equal(torch.arange(len(outputs))):
            memory, state = take_studies(memory, parents), take_studies(state, parents)
    return Rollout(tokens, *map(torch.cat, (all_outputs, all_cells, all_sources)))
