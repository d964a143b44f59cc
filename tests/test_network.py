import itertools

import numpy as np
import pytest

from fitting.learning import Examples, Hyperparameters, fit_network
from wherefrom.errors import ModelError
from wherefrom.fusion.candidates import best_of_each_row
from wherefrom.fusion.network import Network, probability, read_networks, write_networks
from wherefrom.fusion.stage import ERROR_STEPS_KM, radius_km


def random_network(names, widths, outputs):
    size = sum((wide + 1) * tall for wide, tall in itertools.pairwise(widths))
    parameters = np.random.default_rng(0).normal(0, 0.4, size).astype(np.float32)
    return Network(tuple(names), outputs, np.array(widths), parameters)


def random_features(names, samples):
    return dict(zip(names, np.random.default_rng(1).random((len(names), samples), np.float32), strict=True))


def slow_forward(network, inputs):
    values = np.pad(np.array(inputs, np.float64), ((0, network.widths[0] - len(inputs)), (0, 0)))
    rest = network.parameters
    for wide, tall in itertools.pairwise(network.widths):
        weights, bias, rest = np.split(rest, [wide * tall, (wide + 1) * tall])
        logits = weights.reshape(tall, wide) @ values + bias[:, None]
        values = np.maximum(logits, 0)
    return logits[: network.outputs]


@pytest.mark.parametrize("samples", [0, 1, 63, 64, 65, 300])
@pytest.mark.parametrize("widths", [(8, 4), (8, 16, 4), (8, 4, 24, 4)])
def test_the_compiled_pass_is_matrix_products(widths, samples):
    network, features = random_network("abcde", widths, 3), random_features("abcde", samples)
    assert network(features) == pytest.approx(slow_forward(network, list(features.values())), abs=1e-5)


def test_rivals_see_the_best_of_their_group():
    network, features = random_network("abc", (8, 12, 4), 2), random_features("abc", 150)
    first = np.array([0, 1, 1, 60, 70, 150])
    best = [
        [values[start:end].max() for start, end in itertools.pairwise(first) for _ in range(start, end)]
        for values in features.values()
    ]
    expected = slow_forward(network, [*features.values(), *best])
    assert network(features, rivals=first) == pytest.approx(expected, abs=1e-5)


def test_features_go_by_name_and_those_of_an_absent_source_are_zero():
    network, given = random_network(("a", "terms_b", "c"), (4, 8, 4), 1), random_features("cxa", 5)
    expected = slow_forward(network, [given["a"], np.zeros(5), given["c"]])
    assert network(given, absent=("terms_",)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("absent", [(), ("terms_",)])
@pytest.mark.parametrize("rivals", [None, np.array([0, 5])])
def test_any_other_missing_feature_is_an_error(absent, rivals):
    network = random_network(("a", "names_b"), (4, 8, 4), 1)
    with pytest.raises(ModelError, match="names_b"):
        network(random_features(("a", "names_renamed"), 5), rivals, absent)


def test_a_result_does_not_depend_on_its_batch():
    network, features = random_network("abcde", (8, 32, 16, 4), 4), random_features("abcde", 200)
    features["a"][[3, 70]] = np.nan, np.inf
    whole = network(features)
    for part in (slice(0, 1), slice(199, 200), slice(37, 170), slice(None, None, -1)):
        alone = network({name: values[part] for name, values in features.items()})
        np.testing.assert_array_equal(alone, whole[:, part])


def test_shipped_networks_are_whole_and_survive_saving(tmp_path):
    shipped = read_networks()
    write_networks(shipped, tmp_path / "weights.npz")
    saved = read_networks(tmp_path / "weights.npz")
    assert saved.keys() == shipped.keys()
    for name, network in saved.items():
        assert len(network.parameters) == sum((a + 1) * b for a, b in itertools.pairwise(network.widths))
        assert np.isfinite(network.parameters).all()
        features = random_features(network.inputs, 3)
        np.testing.assert_array_equal(network(features), shipped[name](features))


def test_fitting_learns_exclusive_or_from_unscaled_inputs():
    x, y = np.random.default_rng(2).uniform(-1, 1, (2, 3000)).astype(np.float32)
    inputs, targets = np.column_stack([100 + 50 * x, y]), np.column_stack([x * y > 0, x > 0])
    examples = Examples(("x", "y"), inputs[:2000], targets[:2000].astype(np.float32), np.ones(2000))
    network = fit_network(examples, Hyperparameters(hidden=(14, 7), steps=600, batch=128, rate=0.02))
    chances = probability(network({"x": inputs[2000:, 0], "y": inputs[2000:, 1]}))
    assert ((chances.T > 0.5) == targets[2000:]).mean(axis=0).min() > 0.95


def test_fitting_gives_weighted_chances_and_repeats_with_its_seed():
    examples = Examples(("x",), np.ones((2, 1), np.float32), np.float32([[1], [0]]), np.array([4.0, 1.0]))
    one, again = (fit_network(examples, Hyperparameters(hidden=(4,), steps=200)) for _ in range(2))
    assert probability(one({"x": np.ones(1)})).item() == pytest.approx(0.8, abs=0.02)
    np.testing.assert_array_equal(one.parameters, again.parameters)


@pytest.mark.parametrize("most", [1, 3, 100])
def test_the_best_of_each_row_is_a_stable_sort(most):
    random = np.random.default_rng(3)
    row, score = np.sort(random.integers(0, 40, 200)), random.integers(0, 6, 200)
    expected = []
    for _, members in itertools.groupby(range(200), row.__getitem__):
        expected += sorted((at for at in members if score[at] >= 2), key=lambda at: -score[at])[:most]
    assert best_of_each_row(row, score, most, 2).tolist() == expected


def test_the_radius_is_where_the_chances_reach_the_level():
    chances = np.linspace(0.05, 0.98, len(ERROR_STEPS_KM))
    expected = np.exp(np.interp(0.9, chances, np.log(ERROR_STEPS_KM)))
    between, sure, hopeless = radius_km(
        np.column_stack([chances, chances * 0 + 1, chances * 0]), np.array([[0.9]])
    )[0]
    assert between == pytest.approx(expected)
    assert 0 < sure < ERROR_STEPS_KM[0] < ERROR_STEPS_KM[-1] < hopeless <= 20_004
