"""Vectors for prompts. Each is computed once: the lexicon's ship, and others are cached."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor
from tqdm import tqdm

from vfss_ros.engines.devices import available_cores
from vfss_ros.engines.engine import Engine, Graph, Network
from vfss_ros.files import PACKAGE_DATA, atomic_path
from vfss_ros.lexicon.vector_cache import VectorCache
from vfss_ros.lexicon.vectors import Vectors
from vfss_ros.model_store.sources import SIGLIP
from vfss_ros.profiles import DIMENSIONS, TEXT_TOKENS

SHIPPED = PACKAGE_DATA / "lexicon.npz"
TEXT_TOWER = Graph("text.TextTower")
_TEMPLATE = "a photo of a {}."
_TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"
_FEW = 100
"""More prompts than this are a lexicon or a class list, which is embedded before frames flow."""

_computed = VectorCache()
_towers: WeakKeyDictionary[Engine, Network] = WeakKeyDictionary()
_loading = threading.Lock()


def embed(prompts: Sequence[str], engine: Engine) -> Vectors:
    """Return a unit vector for each prompt. Only a prompt never seen runs the text tower."""
    shipped = _shipped()
    vectors = {p: shipped[p] if p in shipped else _computed.get(_key(p)) for p in prompts}
    if new := [prompt for prompt, vector in vectors.items() if vector is None]:
        fresh = dict(zip(new, run_text_tower(new, engine), strict=True))
        _computed.update({_key(prompt): vector for prompt, vector in fresh.items()})
        vectors.update(fresh)
    return np.array([vectors[p] for p in prompts], np.float32).reshape(-1, DIMENSIONS)


def run_text_tower(prompts: Sequence[str], engine: Engine, template: str = _TEMPLATE) -> Vectors:
    """Compute a unit vector for each prompt. Any thread may ask."""
    texts = tokenise([template.format(prompt) for prompt in prompts]).tolist()
    tower, vectors = _tower(engine, len(prompts)), np.empty((len(prompts), DIMENSIONS), np.float32)
    with safe_open(SIGLIP.folder() / "model.safetensors", "numpy") as weights:
        table = weights.get_slice(_TOKEN_TABLE)
        for row, ids in enumerate(tqdm(texts, "embedding", disable=len(prompts) <= _FEW)):
            vectors[row] = engine.get(tower(engine.put(np.array([[table[i] for i in ids]])))[0])
    return vectors


def tokenise(texts: Sequence[str]) -> NDArray[np.int64]:
    """Return `(texts, TEXT_TOKENS)` ids as SigLIP 2 was trained: text, an end mark, then zeros."""
    pieces = _tokeniser()
    rows = [[*pieces.encode(text.lower())[: TEXT_TOKENS - 1], pieces.eos_id()] for text in texts]
    return np.array([np.pad(row, (0, TEXT_TOKENS - len(row))) for row in rows])


def save_embeddings(path: Path, prompts: Sequence[str], vectors: Vectors) -> None:
    """Write a file like `SHIPPED`."""
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, prompts=prompts, vectors=vectors.astype(np.float16))


@functools.cache
def _shipped() -> dict[str, Vectors]:
    with np.load(SHIPPED) as stored:
        return dict(zip(stored["prompts"].tolist(), stored["vectors"], strict=True))


@functools.cache
def _tokeniser() -> SentencePieceProcessor:
    return SentencePieceProcessor(model_file=str(SIGLIP.folder() / "tokenizer.model"))


def _tower(engine: Engine, prompts: int) -> Network:
    """For a few prompts, a tower that stays loaded and leaves most cores to the frames."""
    if prompts > _FEW:
        return engine.load(TEXT_TOWER, threads=available_cores())
    with _loading:
        if engine not in _towers:
            _towers[engine] = engine.load(TEXT_TOWER, threads=max(1, available_cores() // 3))
        return _towers[engine]


def _key(prompt: str) -> str:
    return f"{SIGLIP.commit} {_TEMPLATE.format(prompt)}"
