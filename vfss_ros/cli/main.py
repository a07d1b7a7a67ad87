"""Name and segment everything in view, with no class list."""

import argparse
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from vfss_ros.cli.output import print_error
from vfss_ros.errors import VfssError

COMMANDS = (
    *("segment", "prepare", "doctor", "database"),
    *("evaluate", "benchmark", "soak", "train", "lexicon"),
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return its exit code."""
    argv = sys.argv[1:] if argv is None else argv
    # Only the command that is asked for is imported.
    parser = _build_parser([name for name in COMMANDS if name in argv[:1]] or COMMANDS)
    args = parser.parse_args(argv)
    _interrupt_on_signals()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return int(args.run(args))
    except (VfssError, OSError) as error:
        print_error(error)
        return 1
    except KeyboardInterrupt:
        return 130


def _interrupt_on_signals() -> None:
    """Clean up as after Ctrl-C. A closing terminal hangs up twice, which must not stop that."""
    heard = []

    def interrupt(number: int, _: object) -> None:
        heard.append(number)
        if number == signal.SIGTERM or len(heard) == 1:
            raise KeyboardInterrupt

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)


def _build_parser(commands: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="vfss", description=__doc__)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in commands:
        command = import_module(f"vfss_ros.cli.{name}")
        about = command.__doc__ or ""
        subparser = subparsers.add_parser(name, help=about.partition("\n")[0], description=about)
        subparser.set_defaults(run=command.run)
        command.add_arguments(subparser)
    return parser


if __name__ == "__main__":
    sys.exit(main())
