"""The API of Mathias Brandewinder's post "Support Vector Machine in F#: getting there".

Every function is curried, as in F#, and every label is +1 or −1. Read the files in this order:

1. parameters.py  `Parameters`, and the checks of what the solvers are given.
2. distances.py   `dist` and `rbf`, from which the post builds its Gaussian kernel.
3. by_hand.py     The steps of SMO, to take one at a time: `dual_problem`, `identify_candidate`,
                  `pivot_pair`, `steps` and `to_model`.
4. smo.py         The three solvers: `simple_smo`, `platt_smo` and `smo`.
   solving.py     `solve`, which is the last of those for a problem that was stated by hand.
5. evaluation.py  `classifier`, and its `quality` and `evaluate`.

A *pivot* is one step of SMO, which changes the α of two points. A point is *free* if 0 < α < C.

The post's `dot` and `radial_bias` are among the kernels, and its `parse` and `render` are in
fsvm.datasets. The tutorial says which names differ from the post's.
"""
