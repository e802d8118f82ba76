"""`python -m rewardtune` is the `rewardtune` command."""

from rewardtune.api.cli.main import main

main()
