"""METEOR 1.5 for English, as pycocoevalcap runs it (`-l en -norm`)."""
