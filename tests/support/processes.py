"""Finding a server's own processes, by what they do."""

from contextlib import suppress

import psutil

ROLES = {
    "driver": "rewardtune.search_service.search.driver",
    "preparation": "rewardtune.search_service.supervision.preparation",
    "actor": "ray::JobTrainable",
    "worker": "ray::_on_the_worker",  # only while it is at work
    "holder": "rewardtune.search_service.cluster.node",
    "gcs": "/gcs_server",
    "raylet": "/raylet",
}


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def in_role(process, role):
    found = []
    for each in descendants(process):
        with suppress(psutil.NoSuchProcess):
            words = each.cmdline()
            # Arguments name other programs and their sockets, so only the program counts.
            program = words[words.index("-m") + 1] if "-m" in words else "".join(words[:1])
            if ROLES[role] in program:
                found.append(each)
    return found


def lives(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
