"""Seeded pairs of reports, as (references, candidates)."""

import json
import random

import numpy as np

from rewardtune.trainer.data.text import tokenise

SENTENCES = [
    "the heart is normal in size .",
    "heart size is within normal limits .",
    "the cardiac silhouette is mildly enlarged .",
    "the lungs are clear .",
    "both lungs remain well-aerated and free of focal airspace disease .",
    "there is no pleural effusion or pneumothorax .",
    "no large effusions are seen on the lateral view .",
    "a small nodule in the left lower lobe has grown since the last study .",
    "a number of tiny nodules appear unchanged in the interval .",
    "there are several old healed rib fractures on the right-hand side .",
    "degenerative changes are present at c5 as well as in the thoracic spine .",
    "the bronchi and vertebrae look the same as before .",
    "in addition the main bronchus is not narrowed .",
    "a follow-up x-ray in 3 months is recommended in order to rule out a mass .",
]
# Stems, synonyms, paraphrases and equal Java hashes of each other, so that matches compete.
RIVALS = (
    "the a of is are was be no not . lung lungs later lateral large big larger small little c5 "
    "as seen see saw shows showed there in order to well number several <unk> x-ray a-b-c - --"
)
MARKS = [
    *".,,''--  \t",
    *'`"()/:;%<>|$?_&\u2018\u2019\u201c\u201d\u2013\u2014\xa0\u2009\x0b\x0c\x01\xb0\U0001fac1',
    *("..", "...", ". ", ", ", "'s", "1", "2.5", "1,000", "No", "Dr", "vs", "pp", "e.g", "U.S"),
    *("Lung", "lungs", "the", "A", "b", "s", "caf\xe9", "\u0130", "\u03a3", "\u0416", "\u80ba"),
]


def read_reports(annotation, punctuation=None):
    """The reports of an R2Gen annotation file, tokenised unless `punctuation` is None."""
    splits = json.loads(annotation.read_bytes())
    reports = [study["report"] for split in ("train", "val", "test") for study in splits[split]]
    return [" ".join(tokenise(r, punctuation)) for r in reports] if punctuation else reports


def written_reports(count, punctuation):
    rng = random.Random(0)
    texts = (" ".join(rng.sample(SENTENCES, rng.randint(1, 6))) for _ in range(count))
    return [" ".join(tokenise(text, punctuation)) for text in texts]


def random_pairs(reports, count):
    rng = random.Random(1)
    return rng.choices(reports, k=count), rng.choices(reports, k=count)


def degenerate_pairs(reports, count):
    """What a model writes early in training, or after it has collapsed."""
    rng = random.Random(2)
    rivals = RIVALS.split()

    def spoil(words):
        cut = rng.randint(0, len(words))
        return rng.choice(
            [
                [],
                words,
                words[:cut],
                words[::-1],
                words * 3,
                words[cut : cut + rng.randint(1, 4)] * rng.randint(2, 25),
                rng.sample(words, len(words)),
                [word if rng.random() < 0.7 else rng.choice(rivals) for word in words],
                rng.choices(rivals, k=rng.randint(1, 70)),
            ]
        )

    chosen = [report.split() for report in rng.choices(reports, k=count)]
    references = [" ".join(spoil(words) if rng.random() < 0.3 else words) for words in chosen]
    return references, [" ".join(spoil(words)) for words in chosen]


def untidy_pairs(count):
    """Punctuation, capitals and odd spaces in every order, the candidate a near copy."""
    rng = random.Random(3)
    references, candidates = [], []
    for _ in range(count):
        marks = rng.choices(MARKS, k=rng.randint(0, 16))
        references.append("".join(marks).replace("|||", "|"))
        candidates.append("".join(m if rng.random() < 0.8 else rng.choice(MARKS) for m in marks))
    return references, candidates


def encode(candidates):
    """A vocabulary, padded token ids and lengths for these texts."""
    rows = [text.split(" ") if text else [] for text in candidates]
    words = ["<end>", *sorted({word for row in rows for word in row})]
    ids = {word: i for i, word in enumerate(words)}
    lengths = np.array([len(row) for row in rows])
    tokens = np.zeros((len(rows), lengths.max()), np.int64)
    for padded, row in zip(tokens, rows, strict=True):
        padded[: len(row)] = [ids[word] for word in row]
    return words, tokens, lengths
