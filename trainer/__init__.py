"""What one trial does: data, metrics, models, decoding, pretraining and SCST.

Importing the package loads neither torch nor numba, and nor do `settings`, `results`, `errors`,
`files`, `metrics.names` and `data.screening`, which the server reads.
"""
