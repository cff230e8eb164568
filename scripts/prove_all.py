"""Runs `kummergen verify` on every scheme, curve, target and profile, a build on each core.

The first argument is a folder for the records, and for the output of each build. A check that two
builds share runs once. The second argument is a file that lists the builds that have passed, so the
run can be stopped at any time, and goes on from there. A failure does not stop it.
"""

from __future__ import annotations

import gc
import os
import re
import shlex
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from itertools import product
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NamedTuple

from kummergen import cli
from kummergen.base.profile import PROFILE_NAMES
from kummergen.driver.fingerprints import imported_by
from kummergen.driver.workers import job_count, worker_context
from kummergen.formulas import SCHEME_NAMES
from kummergen.targets import ASSEMBLY_TARGETS, find_target, package_of
from kummergen.verify.isa import FOLDERS

TUTORIAL = ("--formulas", "examples/x25519/x25519.py", "--prime", "2**255 - 19")
OPTIONAL_FEATURES = {
    "mukummer": ("dh,sign,blinded", "session,random"),
    "curve25519": ("session,random",),
    "p256": ("aead,sha256,random",),
}
SHOWN_LINES = 12  # of a failure
YOUNG_OBJECTS = 3_000_000  # between collections: a worker keeps much that is costly to go through

Options = tuple[str, ...]


class Job(NamedTuple):
    library: Options
    variant: Options  # the machine and the profile

    def __str__(self) -> str:
        return shlex.join((*self.library, *self.variant))

    def log(self, folder: Path) -> Path:
        return folder / "output" / ("-".join(re.findall(r"\w+", str(self))) + ".txt")


def libraries() -> Iterator[Options]:
    """The options of each thing that can be built, with the most used first."""
    curves = {name: sorted(Path("gen/formulas", name).glob("curves/*")) for name in SCHEME_NAMES}
    yield ()
    yield from (("--scheme", name) for name in SCHEME_NAMES if not curves[name])
    for name, choices in OPTIONAL_FEATURES.items():
        yield from (("--scheme", name, "--features", features) for features in choices)
    yield TUTORIAL
    for name in SCHEME_NAMES:
        yield from (("--scheme", name, "--curve", path.stem) for path in curves[name])


def machines() -> Iterator[Options]:
    for target in ASSEMBLY_TARGETS:
        yield ("--target", target)
        for core in [*find_target(target).for_core][:1]:
            yield ("--target", target, "--core", core)


def rounds() -> tuple[list[Job], list[Job]]:
    """One build of each library, which finds most faults early, and then all the others.

    Each library starts at another machine and profile. So the first round has all of those, and
    libraries that share kernels do not prove them side by side.
    """
    variants = [(*each, "--profile", name) for each, name in product(machines(), PROFILE_NAMES)]
    first, rest = list[Job](), list[Job]()
    for number, library in enumerate(libraries()):
        start = number * (len(PROFILE_NAMES) + 1) % len(variants)
        jobs = [Job(library, variant) for variant in variants[start:] + variants[:start]]
        first.append(jobs[0])
        rest += jobs[1:]
    return first, rest


def preload() -> None:
    """Imports all that workers need, once. It reads the source for the keys at the same time, so
    an edit during the run cannot give a new checker the records of an old one."""
    modules = ["kummergen.cli.verify", *(f"kummergen.verify.{each}" for each in FOLDERS.values())]
    modules += (f"kummergen.verify.{name}.scheme" for name in SCHEME_NAMES)
    modules += map(package_of, ASSEMBLY_TARGETS)
    for module in imported_by(*modules):
        import_module(module)
    gc.freeze()


def verify(job: Job, log: Path) -> bool:
    with log.open("w", buffering=1) as file, redirect_stdout(file), redirect_stderr(file):
        try:
            cli.main(["verify", *job.library, *job.variant], "kummergen")
        except SystemExit as end:
            return end.code == 0
        except Exception:
            traceback.print_exc()
    return False


def serve(pipe: Connection, parents_end: Connection, folder: Path) -> None:
    parents_end.close()
    os.environ.update(KUMMERGEN_CACHE=str(folder.resolve()), KUMMERGEN_JOBS="1")
    cli.YOUNG_OBJECTS = YOUNG_OBJECTS
    while job := pipe.recv():
        start = sum(os.times()[:4])
        pipe.send((verify(job, job.log(folder)), sum(os.times()[:4]) - start))


class Worker:
    """A process for builds of one library, which share its tables and its model's answers."""

    def __init__(self, job: Job, folder: Path) -> None:
        self.pipe, theirs = worker_context().Pipe()
        self.process = worker_context().Process(
            target=serve, args=(theirs, self.pipe, folder), daemon=True
        )
        self.process.start()
        theirs.close()
        self.begin(job)

    def begin(self, job: Job) -> None:
        self.job = job
        self.pipe.send(job)

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def run(first: list[Job], rest: list[Job], folder: Path) -> Iterator[tuple[Job, bool, float]]:
    """Gives each build as it ends, with whether it has passed and its seconds of CPU time."""
    busy: dict[object, Worker] = {}
    while first or rest or busy:
        while (waiting := first or rest) and len(busy) < job_count():
            taken = {worker.job.library for worker in busy.values()}
            job = next((job for job in waiting if job.library not in taken), waiting[-1])
            waiting.remove(job)
            worker = Worker(job, folder)
            busy[worker.pipe] = worker
        for pipe in wait([worker.pipe for worker in busy.values()]):
            worker = busy[pipe]
            try:
                has_passed, seconds = worker.pipe.recv()
            except (EOFError, OSError):
                worker.process.join()
                with worker.job.log(folder).open("a") as file:
                    print(f"The process ended with the code {worker.process.exitcode}.", file=file)
                has_passed, seconds = False, 0.0
            yield worker.job, has_passed, seconds
            following = [job for job in rest if job.library == worker.job.library]
            if has_passed and following and not first:
                rest.remove(following[0])
                worker.begin(following[0])
            else:
                busy.pop(pipe).end()


def prove(planned: Sequence[list[Job]], folder: Path, passed: Path) -> list[Job]:
    """Runs the builds of both rounds that have not passed yet, and returns those that fail."""
    (folder / "output").mkdir(parents=True, exist_ok=True)
    passed.touch()
    known = set(passed.read_text().splitlines())
    first, rest = ([job for job in jobs if str(job) not in known] for jobs in planned)
    count, start, failed = sum(map(len, planned)), time.monotonic(), []
    earlier = count - len(first) - len(rest)
    for number, (job, has_passed, seconds) in enumerate(run(first, rest, folder), earlier + 1):
        if has_passed:
            with passed.open("a") as file:
                print(job, file=file)
        else:
            failed.append(job)
        place = f"{number:3} of {count}, minute {(time.monotonic() - start) / 60:3.0f}"
        verdict = "passed" if has_passed else "FAILED"
        print(f"{place}: {verdict} in {seconds:3.0f} CPU-seconds: {job}", flush=True)
    for job in failed:
        lines = job.log(folder).read_text().splitlines()[-SHOWN_LINES:]
        print(f"\nFAILED: kummergen verify {job}\n{job.log(folder)} ends:", *lines, sep="\n")
    print(f"{len(failed)} of {count} builds failed." if failed else f"All {count} builds passed.")
    return failed


if __name__ == "__main__":
    preload()
    sys.exit(1 if prove(rounds(), Path(sys.argv[1]), Path(sys.argv[2])) else 0)
