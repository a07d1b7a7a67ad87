"""Command-line options, derived from `Settings`."""

import argparse
from collections.abc import Callable, Collection
from typing import Literal, TypeVar, get_args, get_origin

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
        group.add_argument(
            f"--{name.replace('_', '-')}",
            default=argparse.SUPPRESS,
            type=(lambda text: text.split(",")) if kind is tuple else str,
            choices=get_args(field.annotation) if kind is Literal else None,
            metavar="A,B,..." if kind is tuple else None,
            help=f"{field.description}{default}".replace("%", "%%"),
        )


def read_settings(args: argparse.Namespace) -> Settings:
    """Return the settings that `args` gives, checked."""
    return Settings(**{k: v for k, v in vars(args).items() if k in Settings.model_fields})


def positive(kind: Callable[[str], Number]) -> Callable[[str], Number]:
    """Return an argparse `type` for a finite number above zero."""

    def number(text: str) -> Number:
        if not 0 < (value := kind(text)) < float("inf"):
            raise argparse.ArgumentTypeError(f"must be above zero, got {text}")
        return value

    return number
