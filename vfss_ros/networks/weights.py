"""Filling modules with weights. Nothing ever runs on random ones."""

from collections.abc import Callable
from typing import Any, TypeVar

import transformers
from safetensors.torch import load_file
from torch import nn

from vfss_ros.errors import VfssError
from vfss_ros.files import PACKAGE_DATA
from vfss_ros.model_store.sources import ModelSource

Module = TypeVar("Module", bound=nn.Module)


def load_pretrained(
    architecture: type[transformers.PreTrainedModel],
    model: ModelSource,
    configure: Callable[[Any], None] = lambda _: None,
) -> Any:
    """Load `model`, or one tower of it. `configure` may change its configuration first."""
    transformers.logging.set_verbosity_error()  # It would list every weight of the other tower.
    transformers.logging.disable_progress_bar()
    kind: Any = architecture.config_class
    configure(config := kind.from_pretrained(folder := model.folder()))
    loaded: Any = architecture.from_pretrained(folder, config=config, output_loading_info=True)
    network, report = loaded
    if report["missing_keys"]:
        raise VfssError(f"{folder} lacks {min(report['missing_keys'])}: delete the folder")
    return network


def load_shipped(network: Module, name: str) -> Module:
    """Load weights that `vfss train` made."""
    network.load_state_dict(load_file(PACKAGE_DATA / f"{name}.safetensors"))
    return network
