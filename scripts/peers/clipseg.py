"""CLIPSeg rd64-refined with 15 prompts and random weights, run as a careful user would.

The prompts are embedded beforehand. The image is encoded once, and only as deep as the decoder
reads, since the export drops the layers beyond.
"""

from functools import partial
from typing import Any

import cv2
from harness import openvino, race

PROMPTS = 15
SIDE = 352


def export(example: Any) -> Any:
    """Return a network from an image to the best prompt at each pixel."""
    import torch
    from transformers import CLIPSegConfig, CLIPSegForImageSegmentation

    class Prompted(CLIPSegForImageSegmentation):
        def forward(self, image: Any) -> Any:
            states = self.clip.vision_model(
                image, output_hidden_states=True, interpolate_pos_encoding=True
            ).hidden_states
            taps = [states[layer + 1] for layer in self.extract_layers]
            # The deepest tap is repeated for each prompt. The others broadcast.
            taps[-1] = taps[-1].expand(PROMPTS, -1, -1)
            return self.decoder(taps, prompts).logits.argmax(0)

    config = CLIPSegConfig(
        vision_config={"patch_size": 16}, use_complex_transposed_convolution=True
    )
    prompts = torch.randn(PROMPTS, config.projection_dim)
    with torch.no_grad():
        traced = torch.jit.trace(Prompted(config).eval(), torch.tensor(example), check_trace=False)
    return openvino.convert_model(traced, input=[example.shape], example_input=example)


if __name__ == "__main__":
    normalise = {"mean": (123, 117, 104), "scalefactor": 1 / 68}
    preprocess = partial(cv2.dnn.blobFromImage, size=(SIDE, SIDE), **normalise)
    race({"static": export}, preprocess, transformer=True)
