"""OpenVINO without its usage reports. Import it from here, and nowhere else.

`import openvino` sends an event through the `openvino_telemetry` package, and falls back on a stub
that does nothing when that package cannot be imported. This hides it from this process alone.
"""

import sys

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

__all__ = ["openvino"]
