"""Starts a worker of a private cluster. Ray's own script imports all of Ray to do the same.

Only our jobs run there, and their runtime environments hold nothing but variables.
"""

import argparse
import json
import os
import sys

if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--serialized-runtime-env-context", dest="context", default="{}")
    parser.add_argument("--language")
    options, worker = parser.parse_known_args()
    os.environ.update(json.loads(options.context).get("env_vars", {}))
    os.execv(sys.executable, [sys.executable, *worker])
