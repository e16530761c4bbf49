import json

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from reference import reference_features

from steerwake.core.binding.kernels import KERNELS
from steerwake.edge import FEATURE_NAMES, InputError, window_features

each_path = pytest.mark.parametrize("kernels", KERNELS)


def assert_within_tolerance(actual, expected):
    assert np.all(np.abs(actual - expected) <= 1e-3 * np.maximum(1, np.abs(expected)))


def shapes(rng, n):
    t = np.arange(n)
    return np.array(
        [
            rng.normal(size=n),
            rng.normal(size=n).cumsum(),
            np.round(rng.normal(size=n).cumsum() / 9),
            t == 0,
            t == n - 1,
            (t == 0) * 1.0 - (t == rng.integers(1, n)),
            t > rng.integers(n),
            t / n,
            (-1.0) ** t,
            np.sin(t * rng.uniform(0, np.pi)),
            np.exp(-t / rng.uniform(1, 50)),
            np.ones(n),
            np.zeros(n),
        ]
    )


@each_path
def test_golden_values(shared, kernels):
    for line in (shared / "features/golden.jsonl").read_text().splitlines():
        case = json.loads(line)
        assert tuple(case["features"]) == FEATURE_NAMES
        expected = np.array(list(case["features"].values()))
        assert_within_tolerance(window_features(case["window"], kernels), expected)


@each_path
@settings(max_examples=120)
@given(
    n=st.integers(32, 4096),
    seed=st.integers(0, 2**32),
    magnitude=st.floats(-40, 6),
    offset=st.sampled_from([0.0, 0.0, 1.0, -130.0, 9e5]),
)
@example(n=32, seed=0, magnitude=0, offset=0.0)
@example(n=4096, seed=0, magnitude=5, offset=0.0)
@example(n=4096, seed=0, magnitude=-4, offset=100.0)
def test_matches_pywavelets(kernels, n, seed, magnitude, offset):
    windows = shapes(np.random.default_rng(seed), n) * 10**magnitude + offset
    windows = windows.clip(-1e6, 1e6).astype(np.float32)
    assert_within_tolerance(window_features(windows, kernels), reference_features(windows))


@each_path
def test_a_window_does_not_depend_on_its_batch(kernels):
    windows = shapes(np.random.default_rng(1), 101)
    alone = [window_features(window, kernels) for window in windows]
    np.testing.assert_array_equal(window_features(windows, kernels), alone)


def test_takes_any_array_layout():
    windows = np.random.default_rng(2).normal(size=(64, 3, 2)).T
    assert_within_tolerance(window_features(windows), reference_features(windows.astype("f4")))
    assert window_features(np.empty((0, 64))).shape == (0, 17)


@each_path
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("place", [0, 20, 44])
def test_refuses_a_value_that_is_not_finite(kernels, value, place):
    window = np.ones(45)
    window[place] = value
    with pytest.raises(InputError, match="NaN or infinite"):
        window_features(window, kernels)


@pytest.mark.parametrize("samples", [0, 31, 4097])
def test_refuses_a_length_out_of_range(samples):
    with pytest.raises(InputError, match="32 to 4096"):
        window_features(np.zeros(samples))
