"""The CUDA engine on a real GPU. `test_cuda_order.py` has what a stand-in can show."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from skimage import data

from vfss_ros.engines.cuda import CudaEngine
from vfss_ros.engines.devices import open_engine
from vfss_ros.engines.engine import Graph
from vfss_ros.engines.plain_torch import TorchEngine
from vfss_ros.pipeline import Pipeline, Settings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

GRAPHS = [
    *(Graph("encoder.Encoder", profile) for profile in ("realtime", "accurate")),
    Graph("ground.GroundScorer", "usual"),
    Graph("rotation.RotationScorer"),
]


@pytest.fixture(scope="module")
def cuda():
    return CudaEngine()


def answer(engine, network, graph, photo):
    size_wh = tuple(graph.build()[1][0].shape[1::-1])
    return engine.get(network(engine.resize(engine.put(photo), size_wh))[0]).astype(np.float32)


def test_auto_takes_the_gpu():
    assert isinstance(open_engine("auto"), CudaEngine)


@pytest.mark.parametrize("graph", GRAPHS, ids=str)
def test_a_captured_graph_answers_as_plain_torch_does(cuda, graph):
    reference = TorchEngine("cuda")
    captured, plain = (engine.load(graph, threads=1) for engine in (cuda, reference))
    for photo in (data.chelsea(), data.coffee()):
        expected = answer(reference, plain, graph, photo)
        error = answer(cuda, captured, graph, photo) - expected
        rounding = np.sqrt(error.size) * (graph.factory == "ground.GroundScorer")  # It gives bytes.
        assert np.linalg.norm(error) <= 0.02 * np.linalg.norm(expected) + rounding


@pytest.mark.parametrize("profile", ["realtime", "accurate"])
def test_masks_are_those_of_plain_torch(cuda, profile):
    settings, masks = Settings(profile=profile, rotation=0, min_confidence=0), []
    for engine in (cuda, TorchEngine("cuda")):
        stream = Pipeline(settings, engine=engine).stream()
        for index in range(3):
            result = stream.process(np.roll(data.coffee(), 8 * index, axis=1), index / 30)
        masks.append(
            np.array(["", *(known.name for known in result.vocabulary.classes)])[result.mask]
        )
    assert (masks[0] != "").mean() > 0.5
    assert (masks[0] == masks[1]).mean() > 0.95


def test_threads_capture_at_once_and_take_each_others_arrays(cuda):
    graph = Graph("ground.GroundScorer", "usual")
    shared = cuda.load(graph, threads=1)
    photos = [np.roll(data.coffee(), 40 * index, axis=1) for index in range(8)]

    def run(network, photo):
        return network(cuda.resize(cuda.put(photo), (384, 288)))[0]

    def work(photo):
        own = cuda.load(graph, threads=1)
        return [run(network, photo) for network in (own, shared) * 20]

    expected = [cuda.get(run(shared, photo)) for photo in photos]
    with ThreadPoolExecutor(4, initializer=cuda.use_own_queue) as threads:
        for results, right in zip(threads.map(work, photos), expected, strict=True):
            assert all(np.array_equal(cuda.get(result), right) for result in results)
