"""The linear reader of a dataset: a retrieval baseline, and a generator's teacher."""
