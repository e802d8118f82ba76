"""The metrics' public names, in the order of every score array."""

METRICS = ("bleu1", "bleu2", "bleu3", "bleu4", "cider", "meteor", "rouge_l")

# Part of an evaluation's memo key: raise it whenever a metric or decoding gives other numbers.
EVALUATION_VERSION = 1
