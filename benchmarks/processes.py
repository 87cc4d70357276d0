"""What a process has used, as Linux counts it."""

import re
import time
from pathlib import Path

import psutil


def cpu_seconds(process: psutil.Process) -> float:
    """By Linux's clock for the process, as `clock_getcpuclockid` names it. psutil counts in steps of 10 ms."""
    return time.clock_gettime(~process.pid << 3 | 2)


def peak_mb(process: psutil.Process) -> float:
    """The kernel's high-water mark of resident memory."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+) kB", status)[0]) / 1024
