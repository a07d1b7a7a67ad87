"""Download and convert the models, so that later runs start quickly and need no connection."""

import argparse

from vfss_ros.cli.options import add_settings, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_settings(parser, without=("tag_rate", "scene_change", "forget_after", "min_confidence"))


def run(args: argparse.Namespace) -> int:
    """Run each profile once, on a still and on a stream."""
    import numpy as np

    from vfss_ros.pipeline import Pipeline
    from vfss_ros.runtime.engine import open_engine
    from vfss_ros.runtime.files import cache_dir
    from vfss_ros.runtime.models import DINO, SIGLIP
    from vfss_ros.runtime.profiles import PROFILES
    from vfss_ros.vocabulary.embedding import run_text_tower

    settings = read_settings(args)
    engine = open_engine(settings.device)
    for model in (SIGLIP, DINO):
        model.folder()
    run_text_tower(["robot"], engine)
    image = np.zeros((48, 64, 3), np.uint8)
    for profile in PROFILES if settings.profile == "auto" else [settings.profile]:
        pipeline = Pipeline(settings.model_copy(update={"profile": profile}), engine=engine)
        pipeline.segment(image)
        pipeline.stream().process(image, 0.0)
    print(f"Ready on {engine.device}. What was converted is in {cache_dir()}")
    return 0
