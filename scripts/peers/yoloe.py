"""YOLOE-11s prompt-free, with random weights, through Ultralytics' own exporter.

Its static export scores every anchor against every name. Its dynamic one scores only the anchors
that a filter proposes, and how many those are depends on the weights: here it is one a level.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
from harness import openvino, race

NAMES = 4585


def export(example: Any, *, dynamic: bool) -> Any:
    """Return the network for `example`'s shape, without NMS or the assembly of masks."""
    import torch
    from ultralytics.engine.exporter import Exporter
    from ultralytics.nn.tasks import YOLOESegModel

    model = YOLOESegModel("yoloe-11s-seg.yaml", nc=1, verbose=False)
    model.args, model.task, head = {"imgsz": 640, "data": ""}, "segment", model.model[-1]
    model.set_classes(["object"], torch.randn(1, 1, head.embed))
    # Otherwise random layers shrink the activations to nothing, which int8 cannot calibrate on.
    torch.optim.swa_utils.update_bn([torch.from_numpy(example)], model)
    model.eval()
    head.fuse(model.pe)
    vocabulary = [torch.nn.Conv2d(branch[-1].in_channels, NAMES, 1) for branch in head.cv3]
    model.set_vocab(vocabulary, [f"name {index}" for index in range(NAMES)])
    for level in head.lrpc:
        level.pf.register_forward_hook(_propose_one)

    with TemporaryDirectory() as folder:
        model.pt_path = f"{folder}/yoloe.pt"
        options = {"format": "openvino", "imgsz": example.shape[2:], "dynamic": dynamic}
        exported = Path(Exporter(overrides={**options, "device": "cpu"})(model=model))
        network = openvino.Core().read_model(exported / "yoloe.xml")
    network.reshape(example.shape)
    return network


def _propose_one(_module: Any, _inputs: Any, logits: Any) -> Any:
    flat = logits.flatten(2)
    return 1e6 * (flat - flat.amax(2, keepdim=True))


if __name__ == "__main__":
    race(
        {"static": partial(export, dynamic=False), "dynamic": partial(export, dynamic=True)},
        partial(cv2.dnn.blobFromImage, scalefactor=1 / 255),
        transformer=False,
    )
