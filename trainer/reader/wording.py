"""Which wording several training studies share, so that a model recites no one patient's."""

from collections import Counter

import torch
from torch import Tensor

# Three would rule out nearly every sentence that names a finding.
_SHARING_A_SENTENCE = 2
# Where full stops were stripped, runs of words take the place of sentences. They prove less.
_RUN, _SHARING_A_RUN = 3, 3
# With fewer reports to choose from, a model could hardly tell one image from another.
_FEWEST_TAUGHT = 10


def in_shared_sentences(training: list[str]) -> list[str]:
    """The reports without the sentences that one study alone has, if that leaves enough.

    Nearly every report of a finding has such a sentence, and could not be taught whole.
    """
    if not _has_sentences(training):
        return training
    shared = Counter(sentence for report in training for sentence in set(_sentences(report)))
    kept = (
        [f"{each} ." for each in _sentences(report) if shared[each] >= _SHARING_A_SENTENCE]
        for report in training
    )
    shortened = [" ".join(sentences) for sentences in kept if sentences]
    return shortened if len(set(shortened)) >= _FEWEST_TAUGHT else training


def teachable(pool: list[str], training: list[str], max_length: int) -> Tensor:
    """[P]: the pool reports that a model can write to their end, and that are no one patient's."""
    has_sentences = _has_sentences(training)
    parts = _sentences if has_sentences else _runs
    whole = Counter(training)
    shared = Counter(part for report in training for part in set(parts(report)))

    def is_no_one_patients(report: str) -> bool:
        fewest = min(shared[part] for part in parts(report))
        if has_sentences:
            return fewest >= _SHARING_A_SENTENCE
        return fewest >= _SHARING_A_RUN and whole[report] != 1

    fits = torch.tensor([len(report.split()) < max_length for report in pool])
    is_shared = torch.tensor(list(map(is_no_one_patients, pool)))
    enough = min(_FEWEST_TAUGHT, len(pool))
    choices = (chosen for chosen in (fits & is_shared, fits) if chosen.sum() >= enough)
    return next(choices, torch.ones_like(fits))


def _has_sentences(reports: list[str]) -> bool:
    return any(report.endswith(" .") for report in reports)


def _sentences(report: str) -> list[str]:
    return report.removesuffix(" .").split(" . ")


def _runs(report: str) -> list[str]:
    words = report.split()
    return [" ".join(words[at : at + _RUN]) for at in range(max(1, len(words) - _RUN + 1))]
