"""A BART small enough for tests, laid into a folder as the model hub's client would cache it."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import BartConfig, BartForConditionalGeneration

from rewardtune.trainer.hardware import seeded

NAME = "facebook/bart-tiny"
_REVISION = "0" * 40


def cache_tiny_bart(cache, texts):
    """Its pieces are learnt from `texts`, and are so few that some words take several."""
    repository = cache / f"models--{NAME.replace('/', '--')}"
    folder = repository / "snapshots" / _REVISION
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text(_REVISION)

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=480,
        special_tokens=["<s>", "<pad>", "</s>", "<unk>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([f" {text}" for text in texts], trainer)

    config = BartConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=32,
        max_position_embeddings=128,
        init_std=0.1,
        **{
            f"{side}_{name}": size
            for side in ("encoder", "decoder")
            for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 64}.items()
        },
    )
    with seeded(0, torch.device("cpu")):
        BartForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
