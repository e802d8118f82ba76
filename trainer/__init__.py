"""What one trial does: data, metrics, models, decoding, pretraining and SCST.

Importing the package loads neither torch nor numba, and nor do the modules that the server reads:
`settings`, `presets`, `results`, `metrics.names`, `rewards.registry` and `importing.screening`.
"""
