"""`python -m api` is the `rewardtune` command."""

from api.cli.main import main

main()
