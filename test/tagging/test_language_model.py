"""On a tiny LLaVA-1.6 with random weights, since the published one has seven billion."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from vfss_ros.engines.engine import Device
from vfss_ros.errors import VfssError
from vfss_ros.model_store.sources import find_model
from vfss_ros.settings import Settings
from vfss_ros.tagging.language_model import language_model

CPU = SimpleNamespace(device=Device("cpu", "f32"))
IMAGE = np.random.default_rng(0).integers(0, 256, (40, 70, 3), np.uint8)
WORDS = ["<unk>", "<s>", "</s>", "<image>", "a", "the", "is", "dog", "traffic", "light", "red"]
TEMPLATE = (
    "USER: {% for part in messages[0].content %}"
    "{{ '<image>\n' if part.type == 'image' else part.text }}{% endfor %} ASSISTANT:"
)


@pytest.fixture(scope="module")
def llava(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llava")
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    grids = [[16, 32], [32, 16], [32, 32]]
    transformers.LlavaNextProcessor(
        transformers.LlavaNextImageProcessor(
            size={"shortest_edge": 16}, crop_size=16, image_grid_pinpoints=grids
        ),
        transformers.PreTrainedTokenizerFast(
            tokenizer_object=words, bos_token="<s>", additional_special_tokens=["<image>"]
        ),
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=TEMPLATE,
    ).save_pretrained(folder)
    small = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    small |= {"num_hidden_layers": 2, "initializer_range": 0.5}
    config = transformers.LlavaNextConfig(
        vision_config=transformers.CLIPVisionConfig(image_size=16, patch_size=8, **small),
        text_config=transformers.LlamaConfig(vocab_size=len(WORDS), **small),
        image_token_index=WORDS.index("<image>"),
        image_grid_pinpoints=grids,
    )
    torch.manual_seed(0)
    network = transformers.LlavaNextForConditionalGeneration(config)
    network.generation_config.suppress_tokens = [0, 1, 2, 3]  # So it never stops by itself.
    network.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def model(llava):
    return language_model(str(llava), CPU)


def test_a_model_is_loaded_once(llava, model):
    assert language_model(str(llava), CPU) is model


def test_an_endless_answer_is_cut_by_length_or_time_and_loses_its_last_word(model):
    assert len(model.answer(IMAGE, "the dog", tokens=8, seconds=600).split()) == 7
    assert model.answer(IMAGE, "the dog", tokens=8, seconds=0) == ""


@pytest.mark.parametrize("image", [IMAGE, None], ids=["image", "text"])
def test_sharing_the_start_of_a_question_changes_no_logit(model, image):
    names = ["dog", "traffic light"]
    steps = model.next_tokens(image, "a {} is", "the {} is", names, seconds=600)
    for name, logits in zip(names, steps, strict=True):
        chat = model._chat(f"a {name} is", f"the {name} is", with_image=image is not None)
        whole = model._network(**model._inputs(chat, image)).logits[0, -1]
        torch.testing.assert_close(logits, whole, atol=1e-4, rtol=0)


def test_names_are_left_out_once_the_time_is_up(model):
    assert len(list(model.next_tokens(IMAGE, "a {}", "", ["dog", "light"], seconds=0))) == 1


def test_only_words_of_one_token_have_a_token(model):
    assert model.tokens_of(["red", "traffic light"]) == {"red": WORDS.index("red")}


def test_pickled_weights_are_refused(llava, tmp_path):
    weights = shutil.copytree(llava, tmp_path / "m") / "model.safetensors"
    torch.save(load_file(weights), weights.with_name("pytorch_model.bin"))
    weights.unlink()
    with pytest.raises(VfssError, match="in safetensors"):
        language_model(str(weights.parent), CPU)


def test_a_missing_weight_is_not_replaced_by_a_random_one(llava, tmp_path):
    weights = shutil.copytree(llava, tmp_path / "m") / "model.safetensors"
    save_file({k: v.clone() for k, v in load_file(weights).items() if "newline" not in k}, weights)
    with pytest.raises(VfssError, match=r"lacks the weight .*image_newline"):
        language_model(str(weights.parent), CPU)


def test_a_models_own_code_is_never_run(llava, tmp_path):
    folder = shutil.copytree(llava, tmp_path / "m")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForImageTextToText": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(VfssError, match="no code of its own"):
        language_model(str(folder), CPU)
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def connections(monkeypatch):
    """The models that the Hub would have been asked about. It has none."""
    asked = []

    def absent(url):
        asked.append(url)
        raise OSError

    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", absent)
    return asked


def test_a_model_on_disk_opens_no_connection(connections):
    assert (find_model(Settings().vlm_model) / "model.safetensors").is_file()
    assert connections == []


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nobody/nothing", r"huggingface\.co/nobody/nothing"),
        ("", "neither"),
        ("/no/such", "neither"),
    ],
)
@pytest.mark.usefixtures("connections")
def test_a_model_that_cannot_be_had_gives_one_message(name, message):
    with pytest.raises(VfssError, match=message):
        find_model(name)
