"""The metrics' public names, in the order of every score array."""

METRICS = ("bleu1", "bleu2", "bleu3", "bleu4", "cider", "meteor", "rouge_l")
METRIC_TITLES = ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "CIDEr", "METEOR", "ROUGE-L")

# Micro and macro averages over the 14 observations, then micro without No Finding.
CLINICAL_METRICS = tuple(
    f"{average}_{ratio}"
    for average in ("clinical", "clinical_macro", "findings")
    for ratio in ("precision", "recall", "f1")
)
OBJECTIVES = (*METRICS, "score", *CLINICAL_METRICS)
# What else an evaluation holds that a limit or a front may name.
DIAGNOSTICS = ("image_gain", "image_gain_chance", "distinct_reports", "bad_endings")

# Part of an evaluation's memo key: raise it whenever a metric or decoding gives other numbers.
EVALUATION_VERSION = 3
