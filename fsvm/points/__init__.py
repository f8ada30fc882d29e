"""The forms that points take, and the layouts that match new points to the training points.

Begin with forms.py, and then layouts/base.py. Nothing here guesses what a column means.

Terms:
    form: One of the four ways in which a set of points is held.
    layout: The form and the columns of some training points, which it holds as `points`.
    key: A column's name, or its position if it has none.
    cell: One point's value in one column.
    record: A point whose fields have names.
    bag: A mapping from keys to numbers, such as counts of words. A key that it lacks counts as 0.
"""
