from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from models import random_sequences, random_trained

from steerwake.core.binding.image import pack_image
from steerwake.core.binding.kernels import KERNELS
from steerwake.edge import InputError, envelope, load
from steerwake.edge.backends import load_bytes
from steerwake.edge.backends.native import NativeModel
from steerwake.export import FORMATS, convert, export

each_format = pytest.mark.parametrize("suffix", FORMATS)


@pytest.fixture(scope="module")
def trained():
    return random_trained(units=(24, 16), steps=6)


def content_of(trained, suffix, keep_float=False):
    return (
        trained.to_bytes()
        if suffix == "swm"
        else convert(trained, Path(f"m.{suffix}"), keep_float)[0]
    )


def runtimes(trained, suffix):
    content = content_of(trained, suffix)
    if suffix == "swb":
        return [NativeModel(content, "m", kernels) for kernels in KERNELS]
    return [load_bytes(content, Path(f"m.{suffix}"))]


@each_format
@settings(max_examples=15)
@given(
    seed=st.integers(0, 1000),
    inputs=st.integers(1, 70),
    units=st.lists(st.integers(8, 128), min_size=1, max_size=3),
    steps=st.integers(1, 24),
    levels=st.integers(2, 3),
)
@example(seed=0, inputs=1, units=[1, 256, 3, 9], steps=1, levels=2)
@example(seed=0, inputs=21, units=[128, 48], steps=7, levels=3)  # fits the widest vectors
def test_any_shape_and_extreme_input_stays_close_to_float(
    suffix, seed, inputs, units, steps, levels
):
    trained = random_trained(seed, inputs, units, steps, levels, count=128)
    rng = np.random.default_rng(seed)
    usual = random_sequences(rng, trained.network, 24, steps)
    signs = rng.choice([-1, 1], usual[:4].shape).astype("f4")
    sequences = np.concatenate([usual, usual[:8] * 50, signs * 3e38, abs(signs) * 1e9, signs * 0])
    expected = trained.network.forward(sequences)[0]
    for model in runtimes(trained, suffix):
        assert np.abs(model.predict(sequences) - expected).max() <= 0.03


@each_format
def test_picks_the_float_models_level(suffix):
    trained = random_trained(count=512)
    sequences = random_sequences(np.random.default_rng(1), trained.network, 4000, 16)
    expected = trained.network.forward(sequences)[0].argmax(axis=1)
    assert len(set(expected)) == 3
    assert (
        runtimes(trained, suffix)[0].predict(sequences).argmax(axis=1) == expected
    ).mean() >= 0.995


@pytest.mark.parametrize("suffix", ["onnx", "tflite"])
def test_float_export_is_exact(trained, suffix):
    assert convert(trained, Path(f"m.{suffix}"), keep_float=True)[1].largest_error < 1e-4


@each_format
def test_no_result_depends_on_its_batch_or_on_other_threads(trained, suffix):
    model = runtimes(trained, suffix)[0]
    sequences = np.concatenate([trained.sequences, trained.sequences[:1] * 1e6])
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(model.predict, sequences))
    np.testing.assert_allclose(model.predict(sequences), alone, atol=2e-6)


def test_attention_matches_float(trained):
    for model in runtimes(trained, "swb"):
        expected = trained.network.forward(trained.sequences)[1]
        np.testing.assert_allclose(model.attention(trained.sequences), expected, atol=0.005)


def test_onnx_weights_really_are_int8():
    model = onnx.load_from_string(content_of(random_trained(), "onnx"))
    onnx.checker.check_model(model, full_check=True)
    arrays = [onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer]
    assert sum(a.size for a in arrays if a.dtype == np.int8) == 192 * (24 + 3 * 64) + 64 * 64
    assert max(a.size for a in arrays if a.dtype == np.float32) <= 384


@pytest.mark.parametrize("suffix", [*FORMATS, "swm"])
def test_a_cut_off_or_altered_file_is_refused(trained, suffix):
    content, path = content_of(trained, suffix), Path(f"m.{suffix}")
    assert load_bytes(content, path).pipeline == trained.pipeline
    for at in [*range(0, len(content), len(content) // 150), len(content) - 1]:
        altered = content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :]
        for damaged in (content[:at], altered, content + b"\0"):
            with pytest.raises(InputError, match=r"cut off|damaged|not a|newer"):
                load_bytes(damaged, path)


@pytest.mark.parametrize("suffix", [*FORMATS, "swm"])
@pytest.mark.parametrize("version_at", [4, 6])
def test_a_newer_version_is_refused(trained, suffix, version_at):
    content = content_of(trained, suffix)
    image = bytearray(content if suffix == "swb" else envelope.unseal(content, "m"))
    image[version_at] += 10
    newer = bytes(image) if suffix == "swb" else envelope.seal(envelope.envelope(bytes(image)))
    with pytest.raises(InputError, match="newer version; upgrade"):
        load_bytes(newer, Path(f"m.{suffix}"))


def test_an_image_without_a_network_is_no_swb(trained):
    with pytest.raises(InputError, match="runs elsewhere"):
        load_bytes(pack_image(trained.pipeline), Path("m.swb"))


@each_format
def test_a_runtime_that_misses_the_test_vectors_is_refused(trained, suffix, tmp_path):
    wrong = replace(trained, probabilities=trained.probabilities[:, ::-1].copy())
    with pytest.raises(InputError, match="test vectors"):
        export(wrong, tmp_path / f"m.{suffix}")


def test_a_file_that_fails_verification_leaves_the_old_one(trained, tmp_path):
    path = tmp_path / "m.onnx"
    export(trained, path)
    before, probabilities = path.read_bytes(), trained.probabilities.copy()
    probabilities[-1] = probabilities[np.argsort(probabilities[:, 0])[len(probabilities) // 4]]
    with pytest.raises(InputError, match="not written"):
        export(replace(trained, probabilities=probabilities), path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@each_format
def test_predict_refuses_bad_input(trained, suffix):
    model, sequence = runtimes(trained, suffix)[0], trained.sequences[0].copy()
    with pytest.raises(InputError, match=r"takes \(6, 24\)"):
        model.predict(sequence.T)
    sequence[-1, -1] = np.nan
    with pytest.raises(InputError, match="NaN"):
        model.predict(sequence)
    assert model.predict(trained.sequences[:0]).shape == (0, 3)


def test_providers_can_be_chosen_and_a_missing_one_is_an_error(trained, tmp_path):
    export(trained, tmp_path / "m.onnx")
    assert "CPUExecutionProvider" in load(tmp_path / "m.onnx", providers=["cpu"]).runtime
    with pytest.raises(InputError, match="no tensorrt provider"):
        load(tmp_path / "m.onnx", providers=["tensorrt"])
