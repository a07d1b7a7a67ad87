import platform

import numpy as np
import pytest

from vfss_ros.engines import cpu
from vfss_ros.engines.cpu import CpuEngine
from vfss_ros.engines.engine import Graph
from vfss_ros.engines.int8 import ops, quantise
from vfss_ros.engines.quiet_openvino import openvino
from vfss_ros.errors import VfssError

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="int8 is for x86")

KEYFRAME = Graph("encoder.Encoder", "realtime")
RNG = np.random.default_rng(0)
WEIGHTS = RNG.standard_normal((320, 384), np.float32) + 0.5
TOKENS = RNG.standard_normal((1, 6, 384), np.float32)


def quantised(weights, shape):
    tokens = ops.parameter(shape, np.float32)
    product = ops.matmul(tokens, weights, transpose_a=False, transpose_b=True)
    model = openvino.Model([product], [tokens])
    quantise(model)
    return model


def run(weights, tokens):
    return openvino.compile_model(quantised(weights, tokens.shape), "CPU")(tokens)[0]


def errors(actual, expected):
    return np.linalg.norm(actual - expected, axis=-1) / np.linalg.norm(expected, axis=-1)


@pytest.mark.parametrize("shape", [(6, 384), (1, 6, 384), (2, 3, 384)])
def test_faint_and_strong_tokens_are_equally_exact(shape):
    tokens = (TOKENS * np.logspace(-3, 3, 6, dtype=np.float32)[:, None]).reshape(shape)
    assert errors(run(WEIGHTS, tokens), tokens @ WEIGHTS.T).max() < 0.03


def test_the_largest_codes_do_not_overflow():
    assert run(np.ones_like(WEIGHTS), np.ones_like(TOKENS)) == pytest.approx(384, rel=0.01)


def test_zeros_beside_a_spike_stay_zero():
    spikes = np.eye(6, 384, dtype=np.float32)[None]
    assert errors(run(WEIGHTS, spikes), spikes @ WEIGHTS.T).max() < 0.03


def test_a_blank_token_or_row_of_weights_gives_zero():
    assert np.abs(run(WEIGHTS, 0 * TOKENS)).max() < 1e-3
    assert np.abs(run(0 * WEIGHTS, TOKENS)).max() < 1e-3


@pytest.mark.parametrize(("outputs", "kind"), [(320, "Convolution"), (3, "MatMul")])
def test_only_large_layers_are_rewritten(outputs, kind):
    kinds = {op.get_type_name() for op in quantised(WEIGHTS[:outputs], TOKENS.shape).get_ops()}
    assert kinds & {"Convolution", "MatMul"} == {kind}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where a small model stands in for the keyframe's."""
    openvino.save_model(quantised(WEIGHTS, TOKENS.shape), tmp_path / "model.xml")
    monkeypatch.setattr(cpu, "exported", lambda *_, **__: tmp_path / "model.xml")
    return tmp_path


def test_a_second_start_needs_only_what_the_first_compiled(folder):
    first = CpuEngine().load(KEYFRAME, threads=1)(TOKENS)
    (folder / "model.xml").unlink()
    assert np.array_equal(CpuEngine().load(KEYFRAME, threads=2)(TOKENS), first)


def test_a_compiled_file_that_is_cut_short_is_refused(folder):
    CpuEngine().load(KEYFRAME, threads=1)
    (kept,) = folder.glob("*/*.blob")
    kept.write_bytes(kept.read_bytes()[:50_000])
    with pytest.raises(VfssError, match="is damaged"):
        CpuEngine().load(KEYFRAME, threads=1)


def test_a_cache_that_cannot_be_written_costs_only_time(folder, monkeypatch):
    def refuse(path):
        raise PermissionError(path)

    monkeypatch.setattr(cpu, "atomic_path", refuse)
    (product,) = CpuEngine().load(KEYFRAME, threads=1)(TOKENS)
    assert errors(product, TOKENS @ WEIGHTS.T).max() < 0.03
    assert not list(folder.glob("*/*.blob"))
