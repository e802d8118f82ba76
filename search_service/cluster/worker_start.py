"""What the raylet of a private cluster runs to start a worker. It only asks `templates.py`.

Only our jobs run there, and their runtime environments hold nothing but variables.
"""

import argparse
import json
import os
import socket

if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--serialized-runtime-env-context", dest="context", default="{}")
    parser.add_argument("--language")
    options, command = parser.parse_known_args()
    pool = json.loads(options.context).get("env_vars", {})
    with socket.socket(socket.AF_UNIX) as templates:
        templates.connect(os.environ["REWARDTUNE_TEMPLATES"])
        templates.sendall(json.dumps([pool, {**os.environ, **pool}, command]).encode())
