"""Time this checkout beside the last release, by turns.

python benchmarks/release.py [part of a job's name ...]
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from measuring import chosen, heading, learner_for, peak_megabytes, race, row
from problems import PROBLEMS, Problem, generated, mnist, noisy_images, semeion

import fsvm
from fsvm import datasets

RELEASE = "6ac359c"
ROOT = Path(__file__).resolve().parent.parent
TURNS = 2
SECONDS_FOR_A_TURN = 1.5

Job = Callable[[], object]


def fit(load: Callable[[], Problem]) -> Job:
    problem = load()
    return partial(learner_for(problem), problem.xs, problem.targets)


def single_rows() -> Job:
    problem = semeion()
    model = learner_for(problem)(problem.xs, problem.targets)
    return lambda: [model.predict(x[None]) for x in problem.xs]


def mixed_table(count: int) -> tuple[pd.DataFrame, np.ndarray]:
    problem = generated(count)
    frame = pd.DataFrame(problem.xs[:, :8], columns=list("abcdefgh"))
    return frame.assign(level=problem.xs[:, 8].round().astype(str)), problem.targets


def single_records() -> Job:
    frame, labels = mixed_table(500)
    amounts = fsvm.radial_bias(3.0).on(fsvm.columns(list("abcdefgh")))
    kernel = amounts + fsvm.overlap.on(fsvm.columns("level"))
    model = fsvm.imputed(fsvm.standardized(fsvm.svc(kernel)))(frame, labels)
    records = frame[:100].to_dict("records")
    return lambda: [model.predict([record]) for record in records]


def search() -> Job:
    def make(C: float, sigma: float) -> fsvm.Learner:
        return fsvm.svc(fsvm.radial_bias(sigma), C=C)

    return partial(fsvm.grid_search, make, {"C": [1, 10, 100], "sigma": [5, 10]}, *mnist(1000))


def many_classes() -> Job:
    return partial(fsvm.svc(fsvm.radial_bias(5.0)), generated(2000).xs, np.arange(2000) % 100)


def ten_digits() -> Job:
    pixels, digits = datasets.digits()
    learn = fsvm.svc(fsvm.radial_bias(5.0) + 0.5 * fsvm.cosine**2, C=10)
    return partial(learn, pixels[:1000], digits[:1000])


def tuning() -> Job:
    problem = generated(800)
    learn = fsvm.svc(fsvm.radial_bias(4.0).on(fsvm.scaled(np.ones(20))))
    return partial(fsvm.tune, learn, problem.xs, problem.targets)


JOBS: dict[str, Callable[[], Job]] = {
    **{name: partial(fit, load) for name, load in PROBLEMS.items()},
    "noisy images, 12,000": partial(fit, partial(noisy_images, 12_000)),
    "all of MNIST": partial(fit, lambda: Problem(*mnist(60_000), {"C": 10, "gamma": 0.02})),
    "200,000 points": partial(fit, partial(generated, 200_000)),
    "600 rows, one at a time": single_rows,
    "100 records, one at a time": single_records,
    "a search": search,
    "ten digits": ten_digits,
    "100 small classes": many_classes,
    "tuning 20 scales": tuning,
    "automatic": lambda: partial(fsvm.automatic(fsvm.svc), *mixed_table(1000)),
}


def time_here(name: str) -> None:
    """Print the job's best time and the peak memory, with whichever fsvm this process imported."""
    seconds, _ = race({name: JOBS[name]()}, SECONDS_FOR_A_TURN)[name]
    print(seconds, peak_megabytes())


def time_with(folder: str | Path, name: str) -> list[float]:
    command = [sys.executable, "-c", f"import release; release.time_here({name!r})"]
    path = {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT / "benchmarks")])}
    output = subprocess.check_output(command, cwd=folder, env=os.environ | path)
    return [float(word) for word in output.split()]


def main(release: str) -> None:
    archive = subprocess.check_output(["git", "archive", RELEASE, "fsvm"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
    heading("job", "release", "today", "today / release", "peak MB: release", "today")
    ratios = []
    for name, _ in chosen(JOBS):
        turns = [(time_with(release, name), time_with(ROOT, name)) for _ in range(TURNS)]
        (before, memory_before), (now, memory_now) = np.min(turns, axis=0).tolist()
        row(name, before, now, now / before, round(memory_before), round(memory_now))
        ratios.append(now / before)
    row("geometric mean", "", "", geometric_mean(ratios), "", "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
