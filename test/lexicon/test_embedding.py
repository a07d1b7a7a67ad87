import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from transformers import GemmaTokenizer, SiglipTextModel

from vfss_ros.lexicon import embedding, vector_cache
from vfss_ros.lexicon.entries import DEFAULT_LEXICON, read_lexicon
from vfss_ros.model_store.sources import SIGLIP
from vfss_ros.networks.weights import load_pretrained


def test_the_lexicon_needs_no_text_tower():
    prompts = [entry.prompt for entry in read_lexicon(DEFAULT_LEXICON)]
    vectors = embedding.embed(prompts, engine=None)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.01)


def test_vectors_are_those_of_transformers(engine):
    prompts = ["dog", "forklift", "Grüne Tür", "very " * 80 + "long", "cup"]
    tokeniser = GemmaTokenizer.from_pretrained(
        SIGLIP.folder(), add_bos_token=False, add_eos_token=True
    )
    texts = [f"a photo of a {prompt}.".lower() for prompt in prompts]
    ids = tokeniser(
        texts, padding="max_length", max_length=64, truncation=True, padding_side="right"
    ).input_ids
    assert embedding.tokenise(texts).tolist() == ids
    with torch.no_grad():
        expected = load_pretrained(SiglipTextModel, SIGLIP)(torch.tensor(ids)).pooler_output
    expected = torch.nn.functional.normalize(expected).numpy()
    assert (embedding.run_text_tower(prompts, engine) * expected).sum(1).min() > 0.995
    assert (embedding.embed(prompts[:2], engine=None) * expected[:2]).sum(1).min() > 0.995


def test_a_new_name_is_embedded_once(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_cache, "cache_dir", lambda: tmp_path)
    monkeypatch.setattr(embedding, "_computed", vector_cache.VectorCache())
    first = embedding.embed(["flux capacitor", "dog", "flux capacitor"], engine)
    monkeypatch.setattr(embedding, "_computed", vector_cache.VectorCache())
    again = embedding.embed(["dog", "flux capacitor"], engine=None)
    np.testing.assert_array_equal(again[[1, 0, 1]], first)


class StubEngine:
    put = get = staticmethod(np.asarray)

    def __init__(self):
        self.loads = []

    def load(self, _graph, *, threads):
        self.loads.append(threads)
        time.sleep(0.05)  # Other threads come to ask meanwhile.
        return lambda tokens: (tokens[:, 0],)


def test_threads_share_one_small_tower_and_a_long_list_takes_all_cores(monkeypatch):
    monkeypatch.setattr(embedding, "available_cores", lambda: 6)
    stub = StubEngine()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: embedding.run_text_tower([name], stub), "abcd"))
    assert stub.loads == [2]
    embedding.run_text_tower(["a"] * 101, stub)
    embedding.run_text_tower(["a"], stub)
    assert stub.loads == [2, 6]
