"""The one exception that users are meant to read."""


class VfssError(ValueError):
    """Input, a setting or a model file cannot be used. The message names the cause."""
