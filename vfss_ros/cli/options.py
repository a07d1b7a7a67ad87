"""Command-line options, derived from `Settings`."""

import argparse
from collections.abc import Callable, Collection, Iterable
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

from vfss_ros.engines.devices import confine
from vfss_ros.errors import VfssError
from vfss_ros.settings import Settings

Number = TypeVar("Number", int, float)


def add_settings(parser: argparse.ArgumentParser, *, without: Collection[str] = ()) -> None:
    """Add an option for each setting that is not in `without`."""
    group = parser.add_argument_group("settings")
    for name, schema in Settings.schemas().items():
        if name in without:
            continue
        default = "" if schema["default"] in ("", []) else f" Default: {schema['default']}."
        option: dict[str, Any] = {}
        if schema["type"] == "boolean":
            option = {"action": argparse.BooleanOptionalAction}
        elif schema["type"] == "array":
            option = {"metavar": "A,B,..."}
        elif "enum" in schema:
            option = {"metavar": f"{{{','.join(schema['enum'])}}}", "type": partial(_choice, name)}
        about = f"{schema['description']}{default}".replace("%", "%%")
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
        fix = "source a workspace with vfss_ros built, or start with scripts/run"
        raise VfssError(f"this needs ROS 2: {fix}{otherwise and f', or {otherwise}'}")


def one_of(choices: Iterable[str]) -> dict[str, Any]:
    """Return the keywords for an option that takes one of `choices`, in any letter case."""
    return {"type": str.lower, "choices": list(choices)}


def _choice(setting: str, text: str) -> str:
    """Make a wrong value a usage error."""
    try:
        return str(getattr(Settings(**{setting: text}), setting))
    except VfssError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
