"""Learn to rank items from nothing but which of two was preferred."""

import numpy as np

from fsvm import decision, differenced, predict, radial_bias, svc

rng = np.random.default_rng(0)


def merit(items):
    """What the judge likes, which the model never sees: items near (0.3, 0.3)."""
    return -np.sum((items - 0.3) ** 2, axis=-1)


def judged_pairs(count):
    """Pairs of random items, each with the winner first."""
    pairs = rng.uniform(-1, 1, (count, 2, 2))
    return [(a, b) if merit(a) > merit(b) else (b, a) for a, b in pairs]


# The decision for (a, b) is score(a) − score(b) + bias. Any bias would favour whichever item comes
# first, even over itself. With each pair in both orders the problem is symmetric, so the bias is 0.
wins = judged_pairs(200)
losses = [(b, a) for a, b in wins]
labels = [1] * len(wins) + [-1] * len(losses)
model = svc(differenced(radial_bias(1.0)), C=10.0, tolerance=1e-8)(wins + losses, labels)

fresh = judged_pairs(1000)
print(f"{np.sum(predict(model, fresh) == 1)}/{len(fresh)} fresh pairs are put in the right order.")

items = rng.uniform(-1, 1, (5, 2))
against_itself = decision(model, [(item, item) for item in items])
print(f"An item ties with itself: its decision is {np.abs(against_itself).max():.6f}.\n")

# To sort items, compare each with any one item.
scores = decision(model, [(item, items[0]) for item in items])
print("score  merit")
for place in np.argsort(-scores):
    print(f"{scores[place]:5.1f}  {merit(items[place]):5.2f}")
