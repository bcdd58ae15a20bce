"""Running our commands and the peers' scripts, and measuring them from outside."""

from __future__ import annotations

import argparse
import functools
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

BENCH = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("GNN_BUILD_DIR", BENCH.parent / "build")).resolve()
CACHE = Path(
    os.environ.get("GNN_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gnnmill"
)
PUBLIC_DATA = os.environ.get("GNN_TEST_DATA")
CPUS = len(os.sched_getaffinity(0))

ENVIRONMENT = {**os.environ, "PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}

# glibc otherwise returns every large tensor to the kernel, which doubles the peers' times.
PEER_TUNABLES = (
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184:glibc.malloc.hugetlb=1"
)

# OpenMP's threads spin for 0.2 s after their work, which must not fall in another's time.
SPIN_SECONDS = 0.3


class CommandError(Exception):
    """A command failed; the message has the command and the end of what it said."""


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_mib: float
    cpu_seconds: float
    messages: str

    @property
    def records(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.output.splitlines() if line.startswith("{")]


def quote(path: Path | str) -> str:
    return shlex.quote(str(path))


def run(command: str) -> Finished:
    """Run a shell command with our tools on its PATH. The peak is its largest process's."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        arguments = ["bash", "-o", "pipefail", "-c", command]
        start = time.perf_counter()
        with subprocess.Popen(arguments, stdout=output, stderr=messages, env=ENVIRONMENT) as child:
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if child.returncode:
            raise CommandError(f"exit {child.returncode}: {command}\n{messages.read()[-2000:]}")
        peak_mib, cpu_seconds = usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime
        return Finished(output.read(), seconds, peak_mib, cpu_seconds, messages.read())


@functools.cache
def python_of(environment: str) -> str:
    """Return the interpreter of "pyg" or "dgl", which is installed on first use."""
    return subprocess.check_output([BENCH / "environment", environment], text=True).strip()


def script_command(environment: str, script: str, options: str) -> str:
    python, path = quote(python_of(environment)), quote(BENCH / "peers" / script)
    return f"GLIBC_TUNABLES={PEER_TUNABLES} DGLBACKEND=pytorch {python} {path} {options}"


def run_script(environment: str, script: str, options: str) -> Finished:
    return run(script_command(environment, script, options))


def script_rounds(environment: str, script: str, options: str) -> Generator[dict[str, Any]]:
    """Yield the result of each round of a script, which starts once and waits between them."""
    command = script_command(environment, script, f"{options} --rounds")
    with (
        tempfile.TemporaryFile("w+") as messages,
        subprocess.Popen(
            ["bash", "-c", command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=messages,
            env=ENVIRONMENT,
            text=True,
        ) as child,
    ):
        assert child.stdin
        assert child.stdout
        for line in (line for line in child.stdout if line.startswith("{")):
            time.sleep(SPIN_SECONDS)
            yield json.loads(line)
            print(file=child.stdin, flush=True)
        status = child.wait()
        messages.seek(0)
        raise CommandError(f"exit {status}: {command}\n{messages.read()[-2000:]}")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def in_turn(rounds: int, *sides: Callable[[], float]) -> list[float]:
    """Return each side's median. They take turns, so that a drift in the machine hits them all."""
    times = [[side() for side in sides] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def choose(
    parser: argparse.ArgumentParser, given: list[str], known: Collection[str], kind: str
) -> list[str]:
    """Return the names that were given, or else all that are known."""
    if unknown := set(given) - set(known):
        parser.error(f"no {kind} {unknown.pop()}; choose from {', '.join(known)}")
    return given or list(known)


def need_public_data(parser: argparse.ArgumentParser) -> str:
    if not PUBLIC_DATA:
        parser.error("set GNN_TEST_DATA to the folder of public graphs")
    return PUBLIC_DATA


def exit_with(main: Callable[[], int]) -> NoReturn:
    """A command's failure is its own message, and no traceback."""
    try:
        sys.exit(main())
    except CommandError as error:
        sys.exit(str(error))
