"""One model of each kind. Run this file to write the fixtures of a new format version."""

import json
import sys
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import fsvm as f

XS = np.abs(np.sin(np.arange(72.0) ** 2)).reshape(24, 3).round(3)
CODES = XS.argmax(axis=1)
NAMES = np.array(["ant", "=bee", "çat"])[CODES]
WORDS = ["".join("ACGT"[int(4 * v) % 4] for v in (*x, *x**2)) for x in XS]
FRAME = pd.DataFrame({"a": XS[:, 0], "b": XS[:, 1], "word": WORDS})
RBF = f.radial_bias(0.8)


def overlap(x, y):
    return np.minimum(x, y).sum()


def squares(xs, ys):
    return (xs @ ys.T) ** 2


@f.kernel_family
def cauchy(pair, sigma):
    return 1 / (1 + pair.squared_distance / sigma**2)


def middles(frame):
    return {"middle": np.median(frame, axis=0)}


def log_ratios(state, frame):
    return np.log1p(frame / state["middle"])


LOGGED = f.preprocessor(middles, log_ratios, name="logged")
FUNCTIONS = {"overlap": overlap, "squares": squares, "root": np.sqrt, "cauchy": cauchy}
FUNCTIONS["logged"] = LOGGED


def mean_error(model, held_out):
    tested, predictions = held_out(f.predict)
    return float(np.mean(tested.targets - predictions))


def shifted(error, values):
    return values + error


EVERY_KERNEL = sum(
    [
        2 * f.polynomial(2, gamma=0.5) * f.gaussian(1) + 1,
        f.exponential(f.normalized(f.dot)).on(f.scaled([1, 2, 3])),
        f.laplacian(1).on(f.columns(0, 2)) ** 2,
        f.matern(1, nu=np.inf) + f.rational_quadratic(1) + f.periodic(1) + 0.01 * f.sigmoid(0.1),
        f.cosine + f.chi_squared() + f.histogram_intersection + f.tanimoto,
    ]
)
FIELDS = RBF.on(f.columns("a", "b")) + f.spectrum(2).on(f.columns("word"))
CASES = {
    "svc": (f.svc(RBF), XS, CODES == 0),
    "nu_svc": (f.nu_svc(f.dot, nu=0.6), XS, np.where(CODES == 0, 1.2, 1.7)),
    "svr": (f.svr(RBF), XS, XS.sum(axis=1)),
    "nu_svr": (f.nu_svr(RBF), sparse.csr_array(XS), XS.sum(axis=1)),
    "one_class": (f.one_class(RBF), XS, None),
    "one_vs_one": (f.svc(EVERY_KERNEL, break_ties=True), XS, NAMES),
    "one_vs_all": (f.one_vs_all(f.svc(f.hamming(3))), WORDS, NAMES.astype(object)),
    "separate": (f.one_vs_all(f.calibrated(f.svc(f.dot))), list(map(tuple, XS)), CODES),
    "calibrated": (f.calibrated(f.svc(FIELDS)), FRAME.to_dict("records"), CODES),
    "standardized": (f.standardized(f.calibrated(f.svc(FIELDS))), FRAME, NAMES),
    "precomputed": (f.svc(f.precomputed(XS @ XS.T)), range(24), CODES),
    "functions": (f.svc(overlap + f.vectorized(squares).on(np.sqrt, name="root")), XS, CODES),
}

GAPS = FRAME.assign(a=FRAME.a.where(FRAME.a > 0.2), kind=NAMES)
TEXTS = [" ".join(word) for word in WORDS]
GRAPHS = [([*word], [(0, 1), (1, 2), (2, 3), (1, 5)]) for word in WORDS]
LEVELS = f.overlap.on(f.columns("kind", "word")).named("levels")
SMOOTH = f.matern(1.0, nu=np.inf)
CASES |= {
    "imputed": (f.imputed(f.svc(RBF.on(f.columns("a", "b")) + LEVELS)), GAPS, CODES == 1),
    "targets": (f.standardized(f.svr(RBF), targets=True), XS, 1000 * XS.sum(axis=1)),
    "tuned": (f.tuned(f.svc(SMOOTH.on(f.scaled({0: 1.0, 2: 2.0}))), rounds=2), XS, CODES),
    "automatic": (f.automatic(f.svr), GAPS.assign(b=FRAME.b**9), XS.sum(axis=1)),
    "low_rank": (f.low_rank(f.svc(RBF), rank=6), XS, NAMES),
    "texts": (f.svc(f.cosine.on(f.ngrams(1, 2))), TEXTS, CODES),
    "bags": (f.svc(RBF), list(map(Counter, WORDS)), CODES),
    "graphs": (f.svc(f.dot.on(f.weisfeiler_lehman(2))), GRAPHS, CODES == 0),
    "series": (f.svc(f.global_alignment(1.0)), [XS[: 2 + at % 3] * at for at in range(24)], CODES),
    "family": (f.svc(cauchy(0.8)), XS, CODES == 0),
}
DATED = GAPS[["a"]].assign(when=[date(2024, 1, 1) + timedelta(n) for n in range(24)])
RECORDS = [{"price": Decimal(str(a)), "size": b} for a, b, _ in XS[:22]]
RECORDS += [{"price": Decimal(10**9), "size": 0.5}, {"size": 0.1}]
CASES |= {
    "preprocessed": (LOGGED(f.svc(RBF.on(f.columns("b")))), FRAME[["a", "b"]], CODES),
    "calendar": (f.imputed(f.svc(RBF.on(f.with_calendar("when"))), flags=True), DATED, CODES),
    "records": (f.automatic(f.svc, folds=2), RECORDS, CODES == 0),
}
CASES |= {"reports": (f.svc(RBF), XS, np.arange(24) % 5)}


def on_an_earlier_kernel(xs, targets):
    earlier = f.imputed(f.standardized(f.svc(RBF.on(f.columns("a", "b")))))(xs, targets)
    return f.svc(f.kernel_of(earlier) + 0.1 * LEVELS)(xs, targets)


CASES |= {"kernel_of": (on_an_earlier_kernel, GAPS, CODES == 0)}

WILD_COUNTS = np.append(np.floor(np.exp(4 * XS[:23, 0] ** 3)), 1e6)
CASES |= {
    "ramps": (f.automatic(f.svc), GAPS, np.arange(24) % 3 == 0),
    "wild_target": (f.automatic(f.svr), XS, WILD_COUNTS),
}
CASES |= {
    "conformal": (f.conformal(f.log_targets(f.svr(RBF)), folds=3), XS, np.exp(XS.sum(axis=1))),
}

UNBIASED = f.Step("unbiased", after=mean_error, values=shifted, kind="regression")
FUNCTIONS["unbiased"] = UNBIASED
CASES |= {"own_step": (UNBIASED(f.svr(RBF), folds=2), XS, XS.sum(axis=1) ** 3)}

WEIGHED = FRAME[["a"]].assign(mass=[f"{1000 * b:,.1f} kg" for b in FRAME.b])
HOURS = pd.date_range("2024-03-30", periods=24, freq="5h", tz="Europe/Lisbon")
BINS = pd.cut(HOURS, HOURS[[0, 8, 16, 23]])
BINNED = pd.DataFrame({"bin": BINS, "day": HOURS.tz_localize(None).to_period("D")})
CASES |= {
    "amounts": (f.automatic(f.svc, folds=2), WEIGHED, CODES == 1),
    "zone": (f.svc(RBF.on(f.with_calendar("when"))), FRAME[["a"]].assign(when=HOURS), CODES),
    "ranks": (f.svc(RBF.on(f.with_ranks({0: [0, 0.3, 1]}))), XS, CODES == 0),
    "binned": (f.svc(f.overlap), BINNED, CODES),
    "scaled_pairs": (f.one_vs_one(f.standardized(f.svc(RBF))), XS, CODES),
}


def ratios(frame):
    return frame[["a", "b"]].to_numpy() / (1 + frame[["b", "a"]].to_numpy())


FUNCTIONS["ratios"] = ratios
CASES |= {"batched": (f.svc(RBF.on(ratios, batched=True)), FRAME, CODES)}

SETS = [XS[at : at + 1 + at % 3] for at in range(24)]
CASES |= {
    "averaged": (f.svc(RBF.on(f.averaged(RBF))), SETS, CODES),
    "differenced": (f.svc(f.differenced(RBF)), np.stack([XS, XS[::-1]], axis=1), CODES == 0),
}


def waves(x, *, frequency):
    return np.sin(frequency * x)


FUNCTIONS["waves"] = waves
TWO_WAVES = f.dot.on(partial(waves, frequency=1.5)) + RBF.on(partial(waves, frequency=3))
CASES |= {"partial": (f.svc(TWO_WAVES), XS, CODES == 0)}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    outputs = {}
    for name, (learn, xs, targets) in CASES.items():
        f.save(model := learn(xs, targets), folder / f"{name}.fsvm")
        outputs[name] = [f.decision(model, xs).round(12).tolist(), f.predict(model, xs).tolist()]
    (folder / "outputs.json").write_text(json.dumps(outputs) + "\n")
