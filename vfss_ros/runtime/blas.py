"""Matrix products in NumPy that leave the other cores to the frames."""

import functools
from contextlib import AbstractContextManager

from threadpoolctl import ThreadpoolController

_controller = functools.cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    """Keep BLAS from its workers, which spin when they are idle."""
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit
