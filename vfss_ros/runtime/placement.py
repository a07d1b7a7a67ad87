"""Where networks run that have no fixed shapes, and so stay in plain torch."""

import torch

from vfss_ros.runtime.engine import Engine


def placement(engine: Engine) -> tuple[torch.device, torch.dtype]:
    """Return the device and the precision of `engine`."""
    device = torch.device(engine.device.partition(" ")[0])
    if device.type == "cuda":
        return device, torch.float16
    return device, torch.bfloat16 if "bf16" in engine.device else torch.float32
