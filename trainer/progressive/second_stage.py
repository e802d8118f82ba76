"""The trained second stage: its file, and writing reports from concepts with BART frozen."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from rewardtune.trainer.clinical.concepts import concepts_text
from rewardtune.trainer.clinical.labeller import find_concepts
from rewardtune.trainer.data.text import END
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.hardware import default_device, resolve_precision
from rewardtune.trainer.progressive.network import Alphabet, Bart
from rewardtune.trainer.settings import Precision
from rewardtune.trainer.storage.files import fingerprint
from rewardtune.trainer.storage.tensor_file import Tensors, read_tensors, write_tensors

# Rounding follows the shape of a product, and can turn a word. So a text's batch always has the
# same shape, and its report depends neither on its neighbours nor on what was cached.
_ROWS = {"cpu": 32, "cuda": 256}
_WIDTH_STEP = 32
_MAX_CACHED_REPORTS = 200_000


def cut(text: str, max_length: int) -> str:
    return " ".join(text.split()[:max_length])


def true_concepts(report: str, max_length: int) -> str:
    """What the first stage is taught to write. Only the report's first `max_length` words count."""
    return cut(concepts_text(find_concepts(cut(report, max_length))), max_length)


@dataclass(frozen=True)
class Header:
    """All but the weights. It holds words and word pieces, and no report."""

    dataset_id: str
    training: str
    """The fingerprint of all that decided the weights."""
    shape: dict[str, Any]
    tokenizer: str
    pieces: list[int]
    concept_words: list[str]
    """The first stage's vocabulary."""
    max_length: int
    """In words, of the reports and concepts that it learnt from."""
    max_pieces: int
    beam: int
    precision: Precision
    validation_losses: list[tuple[float, int]]


def save_stage(path: Path, header: Header, weights: Tensors) -> None:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(weights[name].numpy().data)
    content_id = fingerprint([asdict(header), digest.hexdigest()])
    write_tensors(path, {"content_id": content_id, **asdict(header)}, weights)


class SecondStage:
    def __init__(self, path: Path) -> None:
        header, weights = read_tensors(path)
        self.content_id: str = header.pop("content_id")
        self.header, device = Header(**header), default_device()
        shape, alphabet = self.header.shape, Alphabet(self.header.tokenizer, self.header.pieces)
        in_bf16 = resolve_precision(self.header.precision, device, shape["d_model"]) == "bf16"
        dtype = torch.bfloat16 if in_bf16 else torch.float32
        self._bart = Bart(shape, alphabet, {k: v.to(device, dtype) for k, v in weights.items()})
        self._rows = max(1, _ROWS[device.type] // self.header.beam)
        self._reports: dict[str, str] = {}

    def reports(self, tokens: Iterable[Sequence[int]]) -> list[str]:
        """For rows of the first stage's tokens."""
        words = self.header.concept_words
        concepts = [" ".join(words[token] for token in row if token != END) for row in tokens]
        if len(self._reports) > _MAX_CACHED_REPORTS:
            self._reports.clear()
        self._write([text for text in dict.fromkeys(concepts) if text not in self._reports])
        return [self._reports[text] for text in concepts]

    def _write(self, concepts: list[str]) -> None:
        by_width = defaultdict(list)
        # Short concepts give short reports, and a batch lasts as long as its longest.
        encoded = zip(concepts, self._bart.encode(concepts), strict=True)
        for text, source in sorted(encoded, key=lambda pair: len(pair[1])):
            # Never without padding: a batch that has none goes through other kernels.
            by_width[(len(source) // _WIDTH_STEP + 1) * _WIDTH_STEP].append((text, source))
        for width, waiting in by_width.items():
            for start in range(0, len(waiting), self._rows):
                texts, sources = zip(*waiting[start : start + self._rows], strict=True)
                filled = [*sources, *sources[:1] * (self._rows - len(sources))]
                written = self._bart.write(filled, width, self.header.max_pieces, self.header.beam)
                self._reports.update(zip(texts, written, strict=False))


def load_stage(path: Path) -> SecondStage:
    """A process loads each one once, so that the trials of a worker share its cache."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"cannot read the model's BART: {error}") from None
    return _load_stage(path.resolve(), (status.st_ino, status.st_mtime_ns))


@lru_cache(maxsize=2)
def _load_stage(path: Path, _version: object) -> SecondStage:
    return SecondStage(path)
