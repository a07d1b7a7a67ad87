"""Time a peer's OpenVINO exports, each in the default precision and in int8.

A peer's script takes FRAMES.npy, SECONDS and a folder in which to keep its exports, and prints the
figures of the fastest as JSON. It imports this first, which turns the libraries' reports off.
"""

import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vfss_ros.benchmark.timing import WARM_UP, Figures, camera, time_calls
from vfss_ros.engines.quiet_openvino import openvino
from vfss_ros.files import atomic_path

FOOTAGE, SECONDS, EXPORTS = Path(sys.argv[1]), float(sys.argv[2]), Path(sys.argv[3]).absolute()
EXPORTS.mkdir(parents=True, exist_ok=True)
os.environ.update(
    NNCF_CI="1",
    HF_HUB_OFFLINE="1",
    YOLO_OFFLINE="1",
    YOLO_AUTOINSTALL="0",
    YOLO_CONFIG_DIR=str(EXPORTS),
)

Preprocess = Callable[[Any], Any]


def race(
    exporters: Mapping[str, Callable[[Any], Any]], preprocess: Preprocess, *, transformer: bool
) -> None:
    """Print the fastest export's figures. An exporter turns an example input into a model."""
    frames, timed = np.load(FOOTAGE), {}
    for name, export in exporters.items():
        folder = EXPORTS / f"{Path(sys.argv[0]).stem}-{name}-{openvino.__version__.split('-')[0]}"
        if not folder.exists():
            examples = [preprocess(frame) for frame in frames[::30]]
            _save(export(examples[0]), examples, folder, transformer=transformer)
        for path in sorted(folder.glob("*.xml")):
            timed[f"{name} {path.stem}"] = _time(path, frames, preprocess)
    medians = {name: figures["median_ms"] for name, figures in timed.items()}
    fastest = min(medians, key=medians.__getitem__)
    print(json.dumps({**timed[fastest], "export": fastest, "export_ms": medians}))


def _save(model: Any, examples: list[Any], folder: Path, *, transformer: bool) -> None:
    import nncf

    kind = nncf.ModelType.TRANSFORMER if transformer else None
    # Bias correction changes what the weights are, not how long they take.
    quick = nncf.AdvancedQuantizationParameters(disable_bias_correction=True)
    with atomic_path(folder) as partial:
        openvino.save_model(model, partial / "default.xml")
        int8 = nncf.quantize(
            model, nncf.Dataset(examples), model_type=kind, advanced_parameters=quick
        )
        openvino.save_model(int8, partial / "int8.xml")


def _time(path: Path, frames: Any, preprocess: Preprocess) -> Figures:
    compiled = openvino.Core().compile_model(path, "CPU", {"PERFORMANCE_HINT": "LATENCY"})
    request, feed = compiled.create_infer_request(), camera(frames, paced=False)

    def step(frame: Any, _: float) -> None:
        request.infer(preprocess(frame), share_inputs=True, share_outputs=True)

    time_calls(step, feed, WARM_UP / 2)
    return time_calls(step, feed, SECONDS / 2) | {
        "precision": compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name(),
        "outputs": [list(output.shape) for output in request.output_tensors],
    }
