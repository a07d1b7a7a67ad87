"""What can be shown of the CUDA path without a GPU."""

import pytest
import torch
from torch.overrides import TorchFunctionMode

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


class NoCopiesFromTheHost(TorchFunctionMode):
    """A CUDA graph cannot hold those either."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        from_data = function in (torch.tensor, torch.as_tensor) and not torch.is_tensor(args[0])
        assert not from_data, function
        assert not torch.is_tensor(result) or result.is_meta, function
        return result


@pytest.mark.parametrize("graph", GRAPHS, ids=lambda graph: graph.factory)
def test_a_graph_stays_on_its_device_in_half_precision(graph):
    """The meta device has no values, so it refuses the host reads that a CUDA graph cannot hold."""
    network, inputs = TorchEngine("meta", torch.float16)._build(graph)
    with NoCopiesFromTheHost():
        outputs = network(*inputs)
    for output in outputs:
        assert output.is_meta
        assert output.dtype in (torch.float16, torch.uint8, torch.int64)
