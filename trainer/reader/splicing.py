"""Better pool reports than any that was written, spliced from those that are chosen most.

No radiologist wrote for the metrics: a report made of several reports' commonest sentences earns
more. Each round splices many, guesses their effects from the landmarks, and keeps the few that
would raise the studies' best merits most.
"""

from collections.abc import Callable
from dataclasses import replace
from random import Random

import torch
from torch import Tensor

from rewardtune.trainer.data.text import FULL_STOP
from rewardtune.trainer.hardware import seeded
from rewardtune.trainer.reader.reader import Reader
from rewardtune.trainer.reader.teaching import teaching_merits

Measure = Callable[[list[str]], Tensor]
"""From reports to their effects [1 + H, reports, K]."""

ROUNDS = 4
_MOST_TRIED, _KEPT = 1000, 20
_STUDIES = 4096
_LONGEST = 59


def with_spliced_reports(reader: Reader, guess: Measure, measure: Measure, seed: int) -> Reader:
    """One round."""

    def merits_by(reader: Reader) -> Tensor:
        with seeded(seed, torch.device("cpu")):  # The same studies and weights at each call.
            return teaching_merits(reader, torch.randint(len(reader.training_hints), (_STUDIES,)))

    random, (best, chosen) = Random(seed), merits_by(reader).max(1)
    favourites = [reader.pool[number] for number in chosen.tolist()]
    tries = min(_MOST_TRIED, len(reader.training_hints) // 2)  # Few studies would be overfitted.
    spliced = {
        splice(random.choice(favourites), random.choice(donors), random)
        for donors in (favourites, reader.pool)
        for _ in range(tries // 2)
    }
    tried = sorted(filter(_is_writable, spliced.difference(reader.pool)))
    if not tried:
        return reader
    merits = merits_by(replace(reader, effects=guess(tried)))
    kept = []
    for _ in range(_KEPT):
        gain, number = (merits - best.unsqueeze(1)).clamp_(min=0).sum(0).max(0)
        if gain > 0:
            kept.append(tried[number])
            best = torch.maximum(best, merits[:, number])
    if not kept:
        return reader
    effects = torch.cat([reader.effects, measure(kept)], 1)
    return replace(reader, pool=[*reader.pool, *kept], effects=effects)


def splice(report: str, donor: str, random: Random) -> str:
    """The report with a stretch of the donor's in place of one of its own. Either may be empty."""
    ours, theirs = report.split(), donor.split()
    joints = [
        (i, j)
        for i, context in _contexts(ours).items()
        for j, other in _contexts(theirs).items()
        if context == other
    ]
    start, first = random.choice(joints)
    later = [(i, j) for i, j in joints if i >= start and j >= first]
    # Mostly the nearest joints, since a small change is likelier to be a gain.
    end, last = min(random.choices(later, k=2), key=sum)
    return " ".join([*ours[:start], *theirs[first:last], *ours[end:]])


def _is_writable(report: str) -> bool:
    """Short enough for a small model, and with nothing for the repetition penalty to change."""
    words = report.split()
    trigrams = list(zip(words, words[1:], words[2:], strict=False))
    return 0 < len(words) <= _LONGEST and len(set(trigrams)) == len(trigrams)


def _contexts(words: list[str]) -> dict[int, tuple[str, ...]]:
    """The places where a report may be cut, each with what the donor's must share with it.

    They are the edges of sentences. Without full stops, the next two words must be the same.
    """
    ends = [place + 1 for place, word in enumerate(words) if word == FULL_STOP]
    within = {} if ends else {at: tuple(words[at : at + 2]) for at in range(1, len(words))}
    return within | dict.fromkeys([0, *ends, len(words)], ())
