"""How people reach rewardtune: HTTP routes, dashboard, Python client and command line."""
