"""Recognise handwritten sevens, as Mathias Brandewinder did with his F# SVM."""

from itertools import product
from time import perf_counter

import numpy as np
from digit_data import hit_rates, load, parser, split
from post_smo import post_smo

from fsvm import Parameters, classifier, evaluate, platt_smo, radial_bias, smo
from fsvm.datasets import render

arguments = parser(__doc__)
arguments.add_argument(
    "--calibrate", action="store_true", help="also try a 3×3 grid of C and sigma"
)
arguments.add_argument(
    "--post", action="store_true", help="also run the post's loop, with ten seeds"
)
options = arguments.parse_args()

pixels, digits = load(options)
for row in (0, np.argmax(digits == 7)):
    print(f"\nRow {row} is a {digits[row]}:\n{render(pixels[row])}")

training, validation = split(pixels, np.where(digits == 7, 1, -1))
kernel, parameters = radial_bias(10.0), Parameters(C=5.0, tolerance=0.001, depth=20)

start = perf_counter()
model = smo(*training, kernel, parameters)
seconds = perf_counter() - start
print(f"\nTrained on {len(training[1])} digits in {seconds:.3f} s.")
print(f"{len(model.support)} support vectors; dual objective {model.report.objective:.4f}.\n")

classify = classifier(kernel, model)
for name, sample in (("training", training), ("validation", validation)):
    print(f"{name:12}{hit_rates(evaluate(classify, sample), sample[1])}")

if options.post:

    def outcome(objective, classify):
        dataset, labels = validation
        wrong = np.sum((classify(dataset) > 0) != (labels > 0))
        return f"{objective / model.report.objective:8.1%}{wrong:8}"

    print("\nThe post's loop picks some partners at random, so each seed ends somewhere else.")
    print("platt_smo is that loop with three corrections. Each has the share of the optimal")
    print(
        f"objective that it reached, and its mistakes on {len(validation[1])} validation digits.\n"
    )
    print(f"seed{'the post':>16}{'platt_smo':>20}")
    # Both get so many passes that each stops by its own rule.
    unhurried = Parameters(parameters.C, parameters.tolerance, depth=1000)
    for seed in range(10):
        decide, objective = post_smo(*training, kernel, unhurried, seed)
        corrected = platt_smo(*training, kernel, unhurried, seed=seed)
        after = outcome(corrected.report.objective, corrected.decision)
        print(f"{seed:4}{outcome(objective, decide)}    {after}")

if options.calibrate:
    print("\nOn the validation rows:")
    for C, sigma in product((0.1, 1.0, 10.0), repeat=2):
        kernel = radial_bias(sigma)
        classify = classifier(kernel, smo(*training, kernel, Parameters(C, depth=10)))
        print(f"C={C:<5}sigma={sigma:<6}{hit_rates(evaluate(classify, validation), validation[1])}")
