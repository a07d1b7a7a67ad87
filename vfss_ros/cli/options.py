"""Command-line options, derived from `Settings`."""

import argparse
from collections.abc import Callable, Collection
from importlib.util import find_spec
from typing import Any, Literal, TypeVar, get_args, get_origin

from vfss_ros.errors import VfssError
from vfss_ros.runtime.engine import confine
from vfss_ros.settings import Settings

Number = TypeVar("Number", int, float)


def add_settings(parser: argparse.ArgumentParser, *, without: Collection[str] = ()) -> None:
    """Add an option for each setting that is not in `without`."""
    group = parser.add_argument_group("settings")
    for name, field in Settings.model_fields.items():
        if name in without:
            continue
        kind = get_origin(field.annotation)
        default = "" if field.default in ("", ()) else f" Default: {field.default}."
        option: dict[str, Any] = {}
        if field.annotation is bool:
            option = {"action": argparse.BooleanOptionalAction}
        elif kind is tuple:
            option = {"metavar": "A,B,..."}
        elif kind is Literal:
            option = {"metavar": f"{{{','.join(get_args(field.annotation))}}}"}
        about = f"{field.description}{default}".replace("%", "%%")
        flag = f"--{name.replace('_', '-')}"
        group.add_argument(flag, default=argparse.SUPPRESS, help=about, **option)


def read_settings(args: argparse.Namespace) -> Settings:
    """Return the settings that `args` gives, checked, and pin this process to their `cores`."""
    settings = Settings(**{k: v for k, v in vars(args).items() if k in Settings.model_fields})
    confine(settings.cores)
    return settings


def positive(kind: Callable[[str], Number]) -> Callable[[str], Number]:
    """Return an argparse `type` for a finite number above zero."""

    def number(text: str) -> Number:
        if not 0 < (value := kind(text)) < float("inf"):
            raise argparse.ArgumentTypeError(f"must be above zero, got {text}")
        return value

    return number


def require(extra: str, *modules: str) -> None:
    """Refuse to go on without the `modules` of a pip `extra`."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise VfssError(f"this needs {missing[0]}: pip install 'PATH/TO/vfss_ros[{extra}]'")


def require_ros(otherwise: str = "") -> None:
    """Refuse to go on without ROS and our built messages."""
    if not all(map(find_spec, ("rclpy", "vfss_ros.msg"))):
        cure = "source a workspace with vfss_ros built, or start with scripts/run"
        raise VfssError(f"this needs ROS 2: {cure}{otherwise and f', or {otherwise}'}")
