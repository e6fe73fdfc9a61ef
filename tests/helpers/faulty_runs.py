"""Runs a command again and again with a fault at a later point each time, and prints what each run leaves.

Usage: faulty_runs.py kill|full TEMPLATE ARGUMENT... Each run is a forked process in a fresh copy of TEMPLATE.
"""

import itertools
import json
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

from program import run

CHANGES = ("os.mkdir", "os.remove", "os.rmdir")


def kill_at(number):
    """SIGKILL just before one of this process's changes to the disk: each rename, and every tenth of the others."""
    changes, chances = itertools.count(), itertools.count()

    def watch(event, arguments):
        is_change = event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if (event == "os.rename" or (is_change and next(changes) % 10 == 0)) and next(chances) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


def fill_at(number):
    """The kernel refuses writes beyond a size, as it does on a full disk."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (4**number - 1, resource.RLIM_INFINITY))


def main(fault, template, *arguments):
    os.chdir(shutil.copytree(template, Path(template).with_name("unharmed")))
    run(*arguments)  # the forks find its imports done
    for number in itertools.count():
        os.chdir(shutil.copytree(template, Path(template).with_name(f"run{number}")))
        if not (child := os.fork()):
            {"kill": kill_at, "full": fill_at}[fault](number)
            done = run(*arguments)
            print(json.dumps(done.err), flush=True)
            os._exit(done.status)
        if not os.waitpid(child, 0)[1]:
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
