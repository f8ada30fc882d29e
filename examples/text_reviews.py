"""Tell praise from blame in raw text, and see which words decided one review."""

from structured_data import reviews

import fsvm
from fsvm import accuracy, cosine, explain, ngrams, predict, svc

(texts, labels), (unseen, truth) = reviews()

# Each text becomes a bag of its words and word pairs. cosine makes its length not matter.
kernel = cosine.on(ngrams(1, 2))
model = svc(kernel, C=1.0)(texts, labels)
print(f"held-out accuracy: {accuracy(truth, predict(model, unseen)):.1%}")

review = "The acting was not good, and the plot was dull."
why = explain(model, review)
total = why.bias + sum(why.terms.values())
below, above = model.classes
print(f'\n"{review}" is labelled {predict(model, [review])[0]}.')
print(f"Its decision is {total:+.2f}. Above zero means {above}, and below zero means {below}.")
print("The words that added most to it, or took most away:")
for words, amount in list(why.terms.items())[:6]:
    print(f"  {amount:+.2f}  {words}")

fsvm.save(model, "reviews.fsvm")
print("\nsaved reviews.fsvm, which says:", predict(fsvm.load("reviews.fsvm"), [review])[0])
