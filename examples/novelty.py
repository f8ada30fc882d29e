"""Learn what a handwritten zero looks like from zeros alone, and flag every other digit."""

import numpy as np

from fsvm import datasets, decision, median_sigma, one_class, predict, radial_bias, roc_auc

pixels, digits = datasets.digits()
zeros = pixels[:900][digits[:900] == 0]
unseen, is_zero = pixels[900:], digits[900:] == 0

# nu is the share of the training points that may fall outside the boundary.
learn = one_class(radial_bias(2 * median_sigma(zeros)), nu=0.05)
model = learn(zeros)
accepted = predict(model, unseen) == 1

print(f"trained on {len(zeros)} zeros; on held-out digits:")
print(f"zeros accepted: {np.mean(accepted[is_zero]):.1%}")
print(f"other digits flagged: {np.mean(~accepted[~is_zero]):.1%}")
print(f"AUC: {roc_auc(is_zero, decision(model, unseen)):.3f}")

# Each training zero is judged by a model of the others, which shows the cost of a small sample.
left_out = [predict(learn(np.delete(zeros, at, 0)), [zero])[0] for at, zero in enumerate(zeros)]
share = np.mean(np.equal(left_out, 1))
print(f"""
Why not 95% of the zeros, with nu=0.05? nu bounds the share of the training zeros left outside.
The boundary fits those few closely: leave one out, and it is accepted {share:.0%} of the time.
The held-out zeros come from later in the file, and differ more. The AUC shows that they still
score above other digits, so a threshold a little below zero would accept more of them.""")
