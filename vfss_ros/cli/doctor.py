"""Check Python, torch, the device, the models, ROS and DDS, and say what to do about each.

The exit code is 1 if there is a fault, and 0 if there is at most advice.
"""

import argparse
import json
import subprocess
import sys
from pkgutil import resolve_name

from vfss_ros.installation_checks import REINSTALL, Finding

CHECKS = {
    "python": "vfss_ros.installation_checks:check_python",
    "torch": "vfss_ros.installation_checks:check_torch",
    "device": "vfss_ros.installation_checks:check_device",
    "models": "vfss_ros.installation_checks:check_models",
    "ros": "vfss_ros.ros.installation_checks:check_ros",
    "dds": "vfss_ros.ros.installation_checks:check_dds",
}
TIMEOUT = 600  # seconds for a check, which may read gigabytes from a slow card
_MARK = "finding:"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=CHECKS, help="Skip the rest.")


def run(args: argparse.Namespace) -> int:
    """Print a line for each finding, with its fix below it."""
    levels = set()
    for check in args.only:
        for level, text, fix in _examine(check):
            levels.add(level)
            print(f"{level:7}{check:7}{' '.join(text.split())}")
            if fix:
                print(f"{'->':>13} {fix}")
    return int("fault" in levels)


def _examine(check: str) -> list[Finding]:
    """Run `check` in a process of its own, since a broken library may crash or hang it."""
    code = f"import sys; sys.path = {sys.path!a}; from vfss_ros.cli.doctor import report"
    command = [sys.executable, "-c", f"{code}; report({check!a})"]
    try:
        child = subprocess.run(
            command, capture_output=True, errors="replace", timeout=TIMEOUT, check=False
        )
    except subprocess.TimeoutExpired:
        return [Finding("fault", f"no answer in {TIMEOUT} s", "restart the machine")]
    said = (line.partition(_MARK)[2] for line in child.stdout.splitlines())
    findings = [Finding(*json.loads(line)) for line in said if line]
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2] or f"exit code {child.returncode}"
        middleware = "RMW" in child.stderr
        fix = "unset RMW_IMPLEMENTATION, or install that one" if middleware else REINSTALL
        findings.append(Finding("fault", f"the check broke off: {cause}", fix))
    return findings


def report(check: str) -> None:
    """Run `check` in this process, and print its findings for `_examine`."""
    for finding in resolve_name(CHECKS[check])():
        print(_MARK, json.dumps(finding), flush=True)


if __name__ == "__main__":  # For a Python that lacks even what `vfss` needs to start.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(run(argparse.Namespace(only=CHECKS)))
