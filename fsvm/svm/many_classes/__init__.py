"""Classifiers of many classes, made of two-class machines.

- A *part* is one of those machines. There is one for each pair of classes (one_vs_one.py), or one
  for each class against the rest (one_vs_all.py).
- A part's *binary subproblem* says which classes it must tell apart.
- A class's *code* is its position among the sorted labels.
- A task is *bare* if no combinator is around it. The parts of a bare task have one kernel, so they
  are *fused*: stored together, with each support vector kept once. Any others stay *separate*.
"""
