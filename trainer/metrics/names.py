"""The metrics' public names, in the order of every score array."""

METRICS = ("bleu1", "bleu2", "bleu3", "bleu4", "cider", "meteor", "rouge_l")

# The Score is the sum of METRICS alone. A trial may weigh one more reward.
CLINICAL_REWARD = "clinical_f1"
REWARDS = (*METRICS, CLINICAL_REWARD)

# Micro and macro averages over the 14 observations, then micro without No Finding.
CLINICAL_METRICS = tuple(
    f"{average}_{ratio}"
    for average in ("clinical", "clinical_macro", "findings")
    for ratio in ("precision", "recall", "f1")
)
OBJECTIVES = (*METRICS, "score", *CLINICAL_METRICS)

# Part of an evaluation's memo key: raise it whenever a metric or decoding gives other numbers.
EVALUATION_VERSION = 1
