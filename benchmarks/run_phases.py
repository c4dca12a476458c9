"""REPORT python DB STATEMENT, or REPORT and the command line's arguments: runs that, and reports where the time went.

A timer looks at the stack, so the product runs as it is. The time of a long call in C or compiled code is not lost: the
handler runs as soon as that returns, in the frame that made the call.
"""

import atexit
import json
import re
import signal
import sys
import time
from functools import cache
from pathlib import Path

# The first of these that is anywhere on the stack decides.
PLACES = {
    "start-up": r"<frozen importlib|numba/core/|store/migrate|language/",
    "load": r"engine/load",
    "projection": r"engine/(projection|nodes|stored)|engine/algo\.py:.*prepare",
    "compute": r"algorithms/|kernels/(?!spool)",
    "write": r"engine/(writeback|export)",
}
# Rows are made as they are printed, so otherwise the innermost of these does.
INNERMOST = {"compute": r"graphalgo/(engine|store)/", "write": r"graphalgo/(display/|cli/output|result)"}
seconds, last = dict.fromkeys(PLACES, 0.0), time.perf_counter()


@cache
def _phases(code):
    place = f"{code.co_filename}:{code.co_qualname}"
    return [{phase for phase, pattern in table.items() if re.search(pattern, place)} for table in (PLACES, INNERMOST)]


def _look(_signal, frame):
    global last
    anywhere, innermost = set(), set()
    while frame:
        own, inner = _phases(frame.f_code)
        anywhere, innermost, frame = anywhere | own, innermost or inner, frame.f_back
    before, last = last, time.perf_counter()
    seconds[next((phase for phase in PLACES if phase in (anywhere or innermost)), "start-up")] += last - before


def _report(path):
    signal.setitimer(signal.ITIMER_REAL, 0)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    Path(path).write_text(json.dumps([seconds, int(peak[1]) * 1024 / 1e6]))


if __name__ == "__main__":
    atexit.register(_report, sys.argv.pop(1))
    signal.signal(signal.SIGALRM, _look)
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    if sys.argv[1] == "python":
        import graphalgo

        with graphalgo.connect(sys.argv[2]) as db:
            db.query(sys.argv[3])
    else:
        from graphalgo.cli.main import main

        main()
