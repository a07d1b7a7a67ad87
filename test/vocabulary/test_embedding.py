import numpy as np
import torch
from transformers import GemmaTokenizer, SiglipTextModel

from vfss_ros.networks.weights import load_pretrained
from vfss_ros.runtime.models import SIGLIP
from vfss_ros.vocabulary import embedding
from vfss_ros.vocabulary.lexicon import DEFAULT_LEXICON, read_lexicon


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
    monkeypatch.setattr(embedding, "cache_dir", lambda: tmp_path)
    first = embedding.embed(["../flux capacitor"], engine)
    np.testing.assert_array_equal(embedding.embed(["../flux capacitor"], engine=None), first)
    assert len(list(tmp_path.glob("names/*.npy"))) == 1
