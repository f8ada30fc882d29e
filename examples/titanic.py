"""From a CSV file to a scored, explained and saved model: python examples/titanic.py titanic.csv"""

import sys

import numpy as np
from table_data import passengers

import fsvm
from fsvm import calibrated, columns, imputed, overlap, radial_bias, roc_auc, standardized, svc

people, survived = passengers(*sys.argv[1:])  # text columns, empty cells and all

amounts = radial_bias(3.0).on(columns("pclass", "age", "sibsp", "parch", "fare")).named("amounts")
categories = overlap.on(columns("sex", "pclass", "embarked")).named("categories")
learn = imputed(standardized(calibrated(svc(amounts + categories))))

scores = fsvm.cross_validate(learn, people, survived, score=roc_auc)
print(f"cross-validated AUC: {np.mean(scores):.3f} ± {np.std(scores):.3f}")

train, test = fsvm.folds(survived, 4)[0]
model = learn(people[train], survived[train])
print("\nAUC lost when a column is shuffled, on held-out rows:")
print(fsvm.importance(model, people[test], survived[test], score=roc_auc))

# The model's decision is the log-odds of survival. Each column gets a share of how far that is
# from its mean over some ordinary passengers.
passenger = people[test[0]]
ordinary = np.random.default_rng(0).choice(people[train], 50, replace=False)
print(f"\n{passenger}\nWhat each column adds to this passenger's log-odds of survival:")
print(fsvm.contributions(model, [passenger], ordinary))

fsvm.save(model, "titanic.fsvm")
chance = fsvm.probability(fsvm.load("titanic.fsvm"), [passenger])[0, 1]
print(f"\nsaved titanic.fsvm, which gives this passenger a {chance:.0%} chance of surviving")
