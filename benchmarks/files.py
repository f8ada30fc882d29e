"""Reading files, beside pandas and scikit-learn. A speed above 1 means that fsvm is faster."""

import gzip
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measuring import heading, race, row, run_cases
from problems import DATA
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from fsvm.io import read_libsvm, read_table

SECONDS = 0.5


def _tables(folder: Path) -> Iterator[Path]:
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(20_000, 20))).add_prefix("x")
    numbers.to_csv(folder / "full_precision.csv", index=False)
    numbers.round(4).to_csv(folder / "rounded.csv", index=False)
    yield from [folder / "full_precision.csv", folder / "rounded.csv"]
    numeric = ["tables/kin40k", "tables/madelon"]
    mixed = ["tables/adult", "tables/diamonds", "business/hotel_rates", "business/lending_club"]
    for name in numeric + mixed:
        path = folder / f"{Path(name).name}.csv"
        path.write_bytes(gzip.decompress((DATA / f"{name}.csv.gz").read_bytes()))
        yield path


def _libsvm_files(folder: Path) -> Iterator[Path]:
    points = np.random.default_rng(0).normal(size=(5000, 50))
    dump_svmlight_file(points, points[:, 0] > 0, str(folder / "dense"), zero_based=False)
    yield folder / "dense"
    yield from (DATA / "libsvm" / name for name in ["a9a", "w8a", "svmguide1", "housing_scale"])


def _compare(title: str, files: Callable, ours: Callable, theirs: Callable) -> None:
    heading(title, "MB", "seconds", "speed", "memory ÷ size")
    speeds = []
    with TemporaryDirectory() as folder:
        for path in files(Path(folder)):
            times = race({"fsvm": partial(ours, path), "peer": partial(theirs, path)}, SECONDS)
            speeds.append(times["peer"][0] / times["fsvm"][0])
            tracemalloc.start()
            ours(path)
            _, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
            size = path.stat().st_size
            row(path.stem, size / 1e6, times["fsvm"][0], speeds[-1], peak / size)
    row("geometric mean", "", "", geometric_mean(speeds), "")


def tables() -> None:
    _compare("read_table", _tables, partial(read_table, gaps=True), pd.read_csv)


def libsvm() -> None:
    _compare("read_libsvm", _libsvm_files, read_libsvm, load_svmlight_file)


if __name__ == "__main__":
    run_cases(tables, libsvm)
