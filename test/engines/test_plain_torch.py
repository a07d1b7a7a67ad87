"""What can be shown of the CUDA path without a GPU."""

import pytest
import torch

from vfss_ros.engines.engine import Graph
from vfss_ros.engines.plain_torch import TorchEngine

GRAPHS = [
    Graph("text.TextTower"),
    *(
        Graph(name, "accurate")
        for name in ("encoder.Encoder", "refinement.StillRefiner", "outlines.Outliner")
    ),
    *(
        Graph(name, "realtime")
        for name in ("scorer.Scorer", "refinement.ReferenceEncoder", "refinement.MaskPropagator")
    ),
]


@pytest.mark.parametrize("graph", GRAPHS, ids=lambda graph: graph.factory)
def test_a_graph_stays_on_its_device_in_half_precision(graph):
    """The meta device has no values, so it refuses the host reads that a CUDA graph cannot hold."""
    network, inputs = TorchEngine("meta", torch.float16)._build(graph)
    for output in network(*inputs):
        assert output.is_meta
        assert output.dtype in (torch.float16, torch.uint8, torch.int64)
