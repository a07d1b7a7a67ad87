"""The one exception that users are meant to read, and words for any other."""

import sys


class VfssError(ValueError):
    """Input, a setting or a model file cannot be used. The message names the cause."""


def explain(error: Exception) -> str:
    """Return one message that names the cause of `error`."""
    if isinstance(error, ModuleNotFoundError):
        return (
            f"{sys.executable} has no module {error.name!r}. Activate the environment that "
            f"vfss_ros is installed in, or run: {sys.executable} -m pip install PATH/TO/vfss_ros"
        )
    return str(error) if isinstance(error, VfssError) else f"{type(error).__name__}: {error}"
