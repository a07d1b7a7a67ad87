"""The little arithmetic that is left to NumPy, outside the networks."""

import functools
from contextlib import AbstractContextManager

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Vectors = NDArray[np.float32]

_controller = functools.cache(ThreadpoolController)


def unit(vectors: Vectors) -> Vectors:
    """Scale to a length of 1 along the last axis. Zeros stay zeros."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def softmax(logits: Vectors) -> Vectors:
    """Return probabilities along the last axis. SciPy's would cost the node its import."""
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(odds / odds.sum(-1, keepdims=True))


def one_thread() -> AbstractContextManager[object]:
    """Keep BLAS from its workers, which spin when they are idle, on cores that frames need."""
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit
