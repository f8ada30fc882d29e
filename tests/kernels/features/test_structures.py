"""Text, graphs and series: against closed forms, other libraries and the reference figures."""

import importlib.util
import pickle
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from support import python

import fsvm as f
from fsvm import cosine, dot, global_alignment, gram, ngrams, weisfeiler_lehman
from fsvm.sklearn import SVC, estimator

PATH = [(0, 1), (1, 2)]
PATHS = [([*labels], PATH) for labels in ("ABA", "AAB", "ABZ")]
RANDOM = np.random.default_rng(0)
LABELS = np.arange(24) % 2


def labelled(seed):
    graph = nx.gnm_random_graph(7, 5 + 8 * (seed % 2), seed=seed)
    for node in graph:
        graph.nodes[node].update(atom="CNO"[(node + seed) % 3], charge=node % 2, owner="private")
    return graph


TEXTS = [" ".join(RANDOM.choice([*"abcd", ("bad", "good")[y] * 2], 12)) for y in LABELS]
GRAPHS = [labelled(seed) for seed in range(24)]
PAIRS = [([g.nodes[n]["atom"] for n in g], list(g.edges)) for g in GRAPHS]
SERIES = [RANDOM.normal(y, 1, RANDOM.integers(5, 12)) for y in LABELS]
CHANNELS = [RANDOM.normal(y, 1, (RANDOM.integers(5, 12), 2)) for y in LABELS]
ATOMS = cosine.on(weisfeiler_lehman(2, label="atom"))
MIXED = (
    cosine.on(ngrams(1, 2)).on(f.columns("text"))
    + ATOMS.on(f.columns("graph"))
    + global_alignment(3.0).on(f.columns("series"))
    + 0.5 * f.radial_bias(9.0).on(f.columns("price"))
)
RECORDS = [
    {"text": t, "graph": g, "series": s, "price": float(at)}
    for at, (t, g, s) in enumerate(zip(TEXTS, GRAPHS, SERIES, strict=True))
]
KINDS = {
    "texts": (cosine.on(ngrams(1, 2)), TEXTS),
    "tokens": (f.radial_bias(4.0).on(ngrams(1, 2)), [tuple(map(len, t.split())) for t in TEXTS]),
    "pairs": (f.radial_bias(9.0).on(weisfeiler_lehman(2)), PAIRS),
    "networkx": (ATOMS + dot.on(weisfeiler_lehman(1, label="charge")), GRAPHS),
    "series": (global_alignment(3.0), SERIES),
    "channels": (global_alignment(3.0), CHANNELS),
    "array": (global_alignment(3.0), np.array([x[:5] for x in CHANNELS])),
    "pandas series": (global_alignment(3.0), list(map(pd.Series, SERIES))),
    "even pandas series": (global_alignment(3.0), [pd.Series(x[:5]) for x in SERIES]),
    "frames": (global_alignment(3.0), [pd.DataFrame(x, columns=["u", "v"]) for x in CHANNELS]),
    "wide frame": (
        global_alignment(3.0),
        pd.DataFrame([x[:5] for x in SERIES], columns=[*"vwxyz"]),
    ),
    "records": (MIXED, RECORDS),
    "frame": (MIXED, pd.DataFrame(RECORDS)),
    "tuples": (
        ATOMS.on(f.columns(0)) + global_alignment(3.0).on(f.columns(1)),
        list(zip(GRAPHS, SERIES, strict=True)),
    ),
}


@pytest.mark.parametrize(("kernel", "xs"), KINDS.values(), ids=KINDS)
def test_each_kind_checks_saves_tunes_and_scales(kernel, xs, tmp_path):
    assert f.check_kernel(kernel, xs, sample=8)
    model = f.svc(kernel, tolerance=1e-8)(xs, LABELS)
    expected = f.decision(model, xs)
    assert expected == pytest.approx(
        gram(kernel, xs)[:, model.support] @ model.coefficients + model.bias
    )
    f.save(model, tmp_path / "model")
    assert f.decision(f.load(tmp_path / "model"), xs) == pytest.approx(expected)
    assert b"private" not in pickle.dumps(model)
    whole = f.low_rank(f.svc(kernel, tolerance=1e-8), rank=24)(xs, LABELS)
    assert f.decision(whole, xs) == pytest.approx(expected, abs=1e-5)
    for fitted in (SVC(kernel=kernel, tol=1e-8), estimator(f.svc(kernel, tolerance=1e-8))):
        assert fitted.fit(xs, LABELS).decision_function(xs) == pytest.approx(expected, abs=1e-5)
    tuning = f.tune(f.svc(kernel), xs, LABELS, rounds=2, folds=2)
    assert tuning.loss <= tuning.history[0]["loss"]


def test_ngrams_are_count_vectorizers():
    texts = [*TEXTS, "", "Naïve café, NAÏVE Café!", "Привет, мир. ПРИВЕТ", "it's 3.5 stars"]
    counts = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, 3)).fit_transform(texts)
    assert np.array_equal(gram(dot.on(ngrams(1, 3)), texts), (counts @ counts.T).toarray())


@pytest.mark.parametrize(
    ("point", "counts"),
    [
        ("हिन्दी भाषा", {"हिन्दी": 1, "भाषा": 1}),
        ("猫と猫", {"猫": 2, "と": 1}),
        ("cafe\u0301 café", {"café": 2}),
        ([3, 3, 4], {(3,): 2, (4,): 1}),
        (None, {}),
    ],
)
def test_tokens(point, counts):
    assert ngrams(1, 1)(point) == counts


def test_an_empty_text_gets_the_bias_and_explain_names_the_words():
    model = f.svc(cosine.on(ngrams(1, 2)), C=10)(TEXTS, LABELS)
    assert f.decision(model, ["", "unseen"]).tolist() == [model.bias] * 2
    why = f.explain(model, "a goodgood b")
    assert next(iter(why.terms)) == "goodgood"
    assert why.bias + sum(why.terms.values()) == pytest.approx(model.decision(["a goodgood b"])[0])


def test_subtree_counts_depend_on_no_training_set_or_process():
    kernel, expected = dot.on(weisfeiler_lehman(1)), np.array([[10, 5, 5], [5, 8, 3], [5, 3, 6]])
    assert np.array_equal(gram(kernel, PATHS), expected)
    assert np.array_equal(gram(kernel, PATHS[:1], PATHS), expected[:1])
    code = f"import fsvm, sys; print(fsvm.weisfeiler_lehman(2)({PATHS[0]}))"
    code += "; print('networkx' in sys.modules)"
    assert python("-c", code).splitlines() == [str(weisfeiler_lehman(2)(PATHS[0])), "False"]


def test_subtree_counts_are_those_of_networkxs_own_hashes():
    def theirs(graph):
        hashes = nx.weisfeiler_lehman_subgraph_hashes(
            graph, node_attr="atom", iterations=3, include_initial_labels=True
        )
        return Counter(each for own in hashes.values() for each in enumerate(own))

    expected = gram(dot.on(theirs), GRAPHS)
    renamed = [nx.relabel_nodes(g, lambda n: f"n{7 - n}") for g in GRAPHS]
    both_ways = [(labels, [*edges, *(edge[::-1] for edge in edges)]) for labels, edges in PAIRS]
    for graphs in (GRAPHS, PAIRS, renamed, both_ways):
        assert np.array_equal(gram(dot.on(weisfeiler_lehman(3, label="atom")), graphs), expected)


def test_unlabelled_isolated_and_empty_graphs():
    graphs = [nx.path_graph(3), (None, PATH), nx.empty_graph(2), nx.Graph(), ([], [])]
    assert gram(dot.on(weisfeiler_lehman(1)), graphs)[0].tolist() == [14, 14, 6, 0, 0]
    assert gram(cosine.on(weisfeiler_lehman(1)), graphs[3:]).tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("kernel", "good", "bad", "message"),
    [
        (ATOMS, PAIRS, (["C"], [(0, 1)]), "node 1, which the graph lacks"),
        (ATOMS, PAIRS, (["C", "N"], [(0, -1)]), "node -1"),
        (ATOMS, GRAPHS, nx.path_graph(2), "no attribute 'atom'"),
        (ATOMS, GRAPHS, nx.DiGraph([(0, 1)]), "directed"),
        (global_alignment(1.0), SERIES, [1, np.nan], "NaN or infinity at step 1"),
        (global_alignment(1.0), SERIES, [], "empty"),
        (global_alignment(1.0), SERIES, CHANNELS[0], "2 channels"),
        (cosine.on(ngrams(1, 1)), TEXTS, {"a", "set"}, "needs a text"),
    ],
)
def test_a_bad_point_is_named(kernel, good, bad, message):
    with pytest.raises(ValueError, match=f"row 3, .*{message}"):
        f.svc(kernel)([*good[:3], bad, *good[4:]], LABELS)


def log_alignment(x, y, sigma):
    table = np.full((len(x) + 1, len(y) + 1), -np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(len(x), len(y)):
        log = -np.sum((x[i] - y[j]) ** 2) / (2 * sigma**2)
        before = np.logaddexp.reduce([table[i, j], table[i, j + 1], table[i + 1, j]])
        table[i + 1, j + 1] = before + log - np.log(2 - np.exp(log))
    return table[-1, -1]


@pytest.mark.parametrize("sigma", [0.02, 0.5, 3.0, 1e4])
@pytest.mark.parametrize("xs", [[*SERIES[:5], SERIES[0][:1], SERIES[0] + 1e-3], CHANNELS[:5]])
def test_alignment_is_the_normalised_recurrence(xs, sigma):
    logs = np.array([[log_alignment(x, y, sigma) for y in xs] for x in xs])
    expected = np.exp(logs - np.add.outer(logs.diagonal(), logs.diagonal()) / 2)
    assert gram(global_alignment(sigma), xs) == pytest.approx(expected, rel=1e-9, abs=1e-250)


def test_alignment_neither_overflows_nor_underflows():
    assert global_alignment(2.0)([1, 2, 3], [1, 2, 2, 3]) == pytest.approx(0.8393369079)
    assert global_alignment(1.0)(np.zeros(500), np.zeros(490)) == pytest.approx(0.930950733)
    mixed = np.concatenate([np.zeros(900), RANDOM.normal(size=300), np.zeros(300)])
    for sigma in (1e-300, 1e-3, 1e300):
        values = gram(global_alignment(sigma), [mixed, mixed[::-1] * 1e3])
        assert values.diagonal() == pytest.approx(1)
        assert 0 <= values[0, 1] <= 1 + 1e-9


def test_channels_with_names_are_matched_by_name():
    kernel, frames = KINDS["frames"]
    model = f.svc(kernel)(frames, LABELS)
    assert np.array_equal(model.decision([x[["v", "u"]] for x in frames]), model.decision(frames))


@pytest.fixture
def sets(data, monkeypatch):
    monkeypatch.setenv("FSVM_DATA", str(data("series").parent))
    path = Path(__file__).parents[3] / "examples" / "structured_data.py"
    spec = importlib.util.spec_from_file_location("structured_data", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.mark.parametrize(
    ("name", "sigma", "score"), [("ECG200", 9, 0.890), ("CBF", 11, 0.976), ("FaceFour", 16, 0.864)]
)
def test_the_reference_series(sets, name, sigma, score):
    training, (xs, truth) = sets.series(name)
    model = f.svc(global_alignment(sigma), C=10)(*training)
    assert f.accuracy(truth, model.predict(xs)) == pytest.approx(score, abs=0.002)


@pytest.mark.parametrize(
    ("name", "score", "slack"), [("MUTAG", 0.846, 0.03), ("NCI1", 0.849, 0.01)]
)
def test_the_reference_graphs(sets, name, score, slack):
    learn = f.svc(cosine.on(weisfeiler_lehman(5)), C=10)
    scores = f.cross_validate(learn, *sets.molecules(name), folds=10)
    assert np.mean(scores) == pytest.approx(score, abs=slack)
