"""Animate SMO one pivot at a time, and plot how its three rules converge."""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
import toolz

import fsvm
from fsvm import datasets

try:
    import matplotlib.pyplot as plt
    from matplotlib.animation import FuncAnimation

    from fsvm import plot
except ImportError:
    sys.exit("This example draws pictures, so it needs matplotlib; run: pip install matplotlib")

xs, labels = (part[:150] for part in datasets.circle())
task = xs, labels, fsvm.radial_bias(30.0), fsvm.Parameters(C=10.0)
problem = fsvm.dual_problem(*task)

RULES = {
    "simple_rule: a random partner": (fsvm.simple_rule(), "#E69F00", ":"),
    "platt_rule: the largest difference": (fsvm.platt_rule(), "#009E73", "--"),
    "identify_candidate: the largest gain": (fsvm.identify_candidate, "#0072B2", "-"),
}


def objective(state: fsvm.State) -> float:
    return state.alpha @ (1 - labels * state.errors) / 2


def animate(path: Path, frames: int) -> None:
    states = list(fsvm.steps(*task))
    shown = np.unique(np.geomspace(1, len(states) - 1, frames).round().astype(int))
    figure, ax = plt.subplots(figsize=(6.8, 5.4), layout="constrained")

    def draw(state: fsvm.State) -> None:
        ax.clear()
        with warnings.catch_warnings(action="ignore", category=fsvm.ConvergenceWarning):
            model = fsvm.to_model(problem, state)  # unfinished models are the point here
        plot.boundary(model, xs, labels, ax=ax)
        pair = xs[[state.candidate.i, state.candidate.j]]
        ax.plot(
            *pair.T,
            "s-",
            color="#D55E00",
            markersize=14,
            markerfacecolor="none",
            markeredgewidth=2.5,
        )
        ax.set_title(
            f"pivot {state.pivots}, between the squares: KKT gap {model.report.kkt_gap:.3f}"
        )

    FuncAnimation(figure, draw, [states[at] for at in shown]).save(
        path, writer="pillow", fps=2, dpi=80
    )


def convergence(path: Path) -> None:
    best = fsvm.svc(task[2], C=task[3].C, tolerance=1e-10)(xs, labels).report.objective
    figure, ax = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for name, (rule, colour, dashes) in RULES.items():
        shortfalls = [best - objective(s) for s in toolz.drop(1, fsvm.steps(*task, select=rule))]
        ax.loglog(
            np.arange(len(shortfalls)) + 1,
            shortfalls,
            dashes,
            color=colour,
            linewidth=2,
            label=name,
        )
        print(f"{len(shortfalls):6} pivots for {name}")
    report = fsvm.smo(*task).report
    name = "smo: that rule, with Newton moves"
    ax.axvline(report.pivots, color="#D55E00", linestyle="-.", label=f"{name}, ends here")
    print(f"{report.pivots:6} pivots for {name}")
    ax.set(xlabel="pivots", ylabel="distance from the optimal objective")
    ax.legend()
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("out"), help="for the pictures (default: out)"
    )
    parser.add_argument("--frames", type=int, default=50, help="at most this many (default: 50)")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    convergence(options.out / "convergence.png")
    animate(options.out / "smo.gif", max(options.frames, 1))
    print(f"Wrote convergence.png and smo.gif to {options.out}.")
