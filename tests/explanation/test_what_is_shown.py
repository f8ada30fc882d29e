"""Which classes an explanation is about, and how it names and orders its amounts."""

import numpy as np
import pytest

import fsvm


def linear_explanation(values):
    """The explanation of a model whose weights are all 1 / len(values), with no bias."""
    names = list(values)
    rows = [dict.fromkeys(names, -1.0), dict.fromkeys(names, 1.0)]
    model = fsvm.svc(fsvm.dot, C=100)(rows, ["no", "yes"])
    return fsvm.explain(model, values)


def printed_terms(why):
    """The name and the amount on each line that is printed for the terms."""
    lines = str(why).splitlines()
    section = lines[lines.index("by term:") + 1 : lines.index("by training row:")]
    cells = [line.split(maxsplit=1) for line in section]
    return {name: float(amount) for amount, name in cells}


@pytest.fixture(scope="module")
def on_a_line():
    """A model of four classes, each of which is one point on a line."""
    return fsvm.svc(fsvm.dot, C=100)([[0], [10], [20], [30]], ["a", "b", "c", "d"])


@pytest.mark.parametrize(
    ("x", "label", "against"), [(1, "a", "b"), (9, "b", "a"), (11, "b", "c"), (29, "d", "c")]
)
def test_the_predicted_class_is_set_against_the_runner_up(on_a_line, x, label, against):
    why = fsvm.explain(on_a_line, [x])
    assert (why.label, why.against) == (label, against)
    # Each point is 4 from the boundary, and the margin is 5 wide on either side.
    assert why.decision == pytest.approx(0.8)
    assert why.headline == f"decision +0.8: positive favours {label!r} over {against!r}"


def test_a_class_that_is_left_open_is_the_best_of_the_others(on_a_line):
    assert fsvm.explain(on_a_line, [11], label="d").against == "b"
    assert fsvm.explain(on_a_line, [11], against="b").label == "c"


def test_terms_come_largest_first_whatever_their_sign():
    why = linear_explanation({"a": 4, "b": -20, "c": 12, "d": -8})
    assert list(why.terms) == ["b", "c", "d", "a"]
    assert list(printed_terms(why)) == ["b", "c", "d", "a"]
    assert printed_terms(why) == pytest.approx({"a": 1, "b": -5, "c": 3, "d": -2})


def test_the_smallest_terms_are_printed_as_one_sum():
    why = linear_explanation({f"x{size}": 15 * size for size in range(1, 16)})
    largest = {f"x{size}": size for size in range(4, 16)}
    assert printed_terms(why) == pytest.approx(largest | {"the other 3": 1 + 2 + 3})


def test_training_rows_come_largest_first():
    model = fsvm.svc(fsvm.radial_bias(1.0), C=100)([[0], [1]], ["no", "yes"])
    assert list(fsvm.explain(model, [0.2]).rows) == [0, 1]
    assert list(fsvm.explain(model, [0.8]).rows) == [1, 0]


def test_the_same_word_in_two_texts_is_two_terms():
    words = fsvm.dot.on(fsvm.ngrams(1, 1))
    kernel = words.on(fsvm.columns("title")) + 3 * words.on(fsvm.columns("body"))
    rows = [{"title": "bad", "body": "bad"}, {"title": "good", "body": "good"}]
    why = fsvm.explain(fsvm.svc(kernel, C=100)(rows, [0, 1]), rows[1])
    assert list(why.terms.values()) == pytest.approx([0.75, 0.25])
    body, title = why.terms
    assert "body" in body
    assert "title" in title


def test_the_entries_of_a_column_of_vectors_are_named_after_it():
    rows = [{"place": [-1, -1], "size": 0}, {"place": [1, 1], "size": 0}]
    model = fsvm.svc(fsvm.dot.on(fsvm.columns("place")), C=100)(rows, [0, 1])
    why = fsvm.explain(model, {"place": [2, 6], "size": 0})
    assert why.terms == pytest.approx({"place[0]": 1, "place[1]": 3})


@pytest.fixture(scope="module")
def misled():
    """A regression that adds columns 0 and 1, and data in which column 0 counts the other way."""
    model = fsvm.svr(fsvm.dot, C=100, epsilon=0)([[-1, -1, 0], [1, 1, 0]], [-2, 2])
    xs = np.random.default_rng(0).normal(size=(200, 3))
    return model, xs, xs[:, 1] - 3 * xs[:, 0]


def test_a_column_that_misleads_is_the_least_important(misled):
    losses = fsvm.importance(*misled)
    assert list(losses) == [1, 2, 0]
    assert losses[2] == pytest.approx(0, abs=1e-12)
    assert losses[0] < -losses[1]


def test_the_seed_fixes_the_shuffles_of_importance(misled):
    first = fsvm.importance(*misled, seed=1)
    assert fsvm.importance(*misled, seed=1) == pytest.approx(first)
    assert fsvm.importance(*misled, seed=2) != pytest.approx(first)
