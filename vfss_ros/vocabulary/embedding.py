"""Vectors for prompts. Each is computed once: the lexicon's ship, and others are kept on disk."""

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor
from tqdm import trange

from vfss_ros.runtime.engine import Engine, Graph, available_cores
from vfss_ros.runtime.files import PACKAGE_DATA, atomic_path, cache_dir
from vfss_ros.runtime.models import SIGLIP
from vfss_ros.runtime.profiles import DIMENSIONS, TEXT_BATCH, TEXT_TOKENS

Vectors = NDArray[np.float32]

SHIPPED = PACKAGE_DATA / "lexicon.npz"
TEXT_TOWER = Graph("text.TextTower")
_TEMPLATE = "a photo of a {}."
_TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"


def embed(prompts: Sequence[str], engine: Engine) -> Vectors:
    """Return a unit vector for each prompt. Only a prompt never seen loads the text tower."""
    shipped = _shipped()
    new = [p for p in dict.fromkeys(prompts) if p not in shipped and not _file(p).exists()]
    if new:
        for prompt, vector in zip(new, run_text_tower(new, engine), strict=True):
            with atomic_path(_file(prompt)) as partial:
                np.save(partial, vector)
    rows = [shipped[p] if p in shipped else np.load(_file(p)) for p in prompts]
    return np.array(rows, np.float32).reshape(-1, DIMENSIONS)


def run_text_tower(prompts: Sequence[str], engine: Engine) -> Vectors:
    """Compute a unit vector for each prompt."""
    tower = engine.load(TEXT_TOWER, threads=available_cores())
    ids = tokenise([_TEMPLATE.format(prompt) for prompt in prompts])
    ids = np.pad(ids, ((0, -len(ids) % TEXT_BATCH), (0, 0)))
    batches = []
    with safe_open(SIGLIP.folder() / "model.safetensors", "numpy") as weights:
        table = weights.get_slice(_TOKEN_TABLE)
        for start in trange(0, len(ids), TEXT_BATCH, desc="embedding names", delay=3):
            tokens = [[table[i] for i in row] for row in ids[start : start + TEXT_BATCH].tolist()]
            batches.append(engine.get(tower(engine.put(np.array(tokens)))[0]))
    return np.concatenate(batches, dtype=np.float32)[: len(prompts)]


def tokenise(texts: Sequence[str]) -> NDArray[np.int64]:
    """Return `(texts, TEXT_TOKENS)` ids as SigLIP 2 was trained: text, an end mark, then zeros."""
    pieces = SentencePieceProcessor(model_file=str(SIGLIP.folder() / "tokenizer.model"))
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


def _file(prompt: str) -> Path:
    key = hashlib.sha256(f"{SIGLIP.commit} {_TEMPLATE.format(prompt)}".encode()).hexdigest()
    return cache_dir() / "names" / f"{key[:32]}.npy"
