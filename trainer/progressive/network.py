"""BART itself, by way of the transformers library, which is an extra."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.tensor_file import Tensors

try:
    from huggingface_hub import snapshot_download
    from tokenizers import Tokenizer
    from transformers import BartConfig, BartForConditionalGeneration, GenerationConfig
except ImportError as error:
    raise InputError(
        f"the progressive model needs {error.name}: "
        "run `pip install '.[progressive]'` in rewardtune's source folder"
    ) from error

# No pickle and no code is fetched.
_PUBLISHED_FILES = ["config.json", "model.safetensors", "tokenizer.json"]
# All that is taken from a configuration: other entries can name code for transformers to fetch.
_SHAPE = (
    *("d_model", "max_position_embeddings", "activation_function", "scale_embedding"),
    *("encoder_layers", "encoder_attention_heads", "encoder_ffn_dim"),
    *("decoder_layers", "decoder_attention_heads", "decoder_ffn_dim"),
)
_START, _PAD, _END, _UNKNOWN = _SPECIAL_PIECES = range(4)
_EMBEDDING = "model.shared.weight"
_NOT_SCORED = -100

Pair = tuple[list[int], list[int]]
"""The pieces of a source and of its target."""


@dataclass(frozen=True)
class Alphabet:
    """The word pieces that are kept of BART's: those of the training texts.

    Reports use a few thousand of the 50,265. The rest would be 40% of the arithmetic of writing.
    """

    tokenizer: str
    """The text of its JSON file."""
    kept: list[int]

    @classmethod
    def of(cls, tokenizer: str, texts: Sequence[str]) -> Self:
        used = _split(Tokenizer.from_str(tokenizer), texts)
        return cls(tokenizer, sorted(set(_SPECIAL_PIECES).union(*used)))

    def encode(self, texts: Sequence[str], limit: int) -> list[list[int]]:
        """Each has at most `limit` pieces, with its start and its end."""
        return [
            [_START, *(self._numbers.get(piece, _UNKNOWN) for piece in pieces[: limit - 2]), _END]
            for pieces in _split(self._tokenizer, texts)
        ]

    def decode(self, rows: list[list[int]]) -> list[str]:
        pieces = [[self.kept[n] for n in row if n not in _SPECIAL_PIECES] for row in rows]
        return [" ".join(self._tokenizer.decode(row).split()) for row in pieces]

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.from_str(self.tokenizer)

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {piece: number for number, piece in enumerate(self.kept)}


def _split(tokenizer: Tokenizer, texts: Sequence[str]) -> list[list[int]]:
    # With a space before it, the first word has the pieces that it has anywhere else.
    return [tokenizer.encode(f" {text}".rstrip(), add_special_tokens=False).ids for text in texts]


class Bart(torch.nn.Module):
    """From texts to texts."""

    def __init__(self, shape: dict[str, Any], alphabet: Alphabet, weights: Tensors) -> None:
        """It takes the weights as its own, in their type and on their device."""
        super().__init__()
        self.shape, self.alphabet = {name: shape[name] for name in _SHAPE}, alphabet
        config = BartConfig(**self.shape, vocab_size=len(alphabet.kept))
        # On a CPU, the fused attention's backward pass takes a quarter of a step.
        config._attn_implementation = "eager"
        with torch.device("meta"):
            self.network: Any = BartForConditionalGeneration(config)
        self.network.load_state_dict(weights, strict=False, assign=True)
        bias = weights[_EMBEDDING].new_zeros(1, len(alphabet.kept))
        self.network.register_buffer("final_logits_bias", bias)
        self.network.tie_weights()
        self.eval()

    @classmethod
    def published(cls, name: str, texts: Sequence[str], device: torch.device) -> Self:
        """The pretrained model, in fp32, with the pieces of `texts`."""
        try:
            folder = Path(snapshot_download(name, allow_patterns=_PUBLISHED_FILES))
            alphabet = Alphabet.of((folder / "tokenizer.json").read_text("utf-8"), texts)
            whole = BartForConditionalGeneration.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32
            )
        except Exception as error:  # The hub's client passes on those of its HTTP library.
            raise InputError(f"cannot load the bart {name!r}: {error}") from error
        weights = dict[str, Tensor](whole.named_parameters())
        weights[_EMBEDDING] = weights[_EMBEDDING][alphabet.kept]
        owned = {name: value.detach().to(device, copy=True) for name, value in weights.items()}
        return cls(whole.config.to_dict(), alphabet, owned)

    def weights(self) -> Tensors:
        """A copy on the host. Rounding to 16 bits halves the file, and bf16 is coarser still."""
        parameters = self.network.named_parameters()
        return {name: value.detach().to("cpu", torch.float16) for name, value in parameters}

    def untied(self, state: Tensors) -> Tensors:
        """A state names the embedding four times, and safetensors takes no tensor twice."""
        tied = self.network.get_parameter(_EMBEDDING).data_ptr()
        return {name: t.clone() if t.data_ptr() == tied else t for name, t in state.items()}

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        # One position is left for padding.
        return self.alphabet.encode(texts, self.shape["max_position_embeddings"] - 1)

    def cross_entropy(self, pairs: Sequence[Pair]) -> Tensor:
        """Summed over the targets' pieces."""
        sources, targets = zip(*pairs, strict=True)
        pieces, labels = self._padded(sources, _PAD), self._padded(targets, _NOT_SCORED)
        loss: Tensor = self.network(
            input_ids=pieces, attention_mask=pieces != _PAD, labels=labels, use_cache=False
        ).loss
        return loss * sum(map(len, targets))

    @torch.inference_mode()
    def write(self, sources: list[list[int]], width: int, max_pieces: int, beam: int) -> list[str]:
        """The sources are padded to `width`."""
        pieces = self._padded(sources, _PAD, width)
        how = GenerationConfig(  # type: ignore[no-untyped-call]
            max_new_tokens=max_pieces,
            num_beams=beam,
            decoder_start_token_id=_END,
            eos_token_id=_END,
            pad_token_id=_PAD,
        )
        written = self.network.generate(pieces, how, attention_mask=pieces != _PAD)
        return self.alphabet.decode(written.tolist())

    def _padded(self, rows: Sequence[list[int]], filler: int, width: int = 0) -> Tensor:
        # Few widths, since each new shape has its kernels compiled.
        width = width or math.ceil(max(map(len, rows)) / 8) * 8
        padded = [row + [filler] * (width - len(row)) for row in rows]
        return torch.tensor(padded, device=self.network.device)
