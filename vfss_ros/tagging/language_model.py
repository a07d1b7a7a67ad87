"""An image-text-to-text model of transformers: found, loaded once, and asked within a time."""

import copy
import re
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import PIL.Image
import torch
import transformers

from vfss_ros.engines.engine import Device, Engine
from vfss_ros.engines.plain_torch import placement
from vfss_ros.errors import VfssError
from vfss_ros.images.arrays import Image
from vfss_ros.model_store.sources import find_model

_LONGEST_SIDE = 1024  # Some models spend a token on every patch of any image.

_loaded: "WeakValueDictionary[tuple[str, Device], LanguageModel]" = WeakValueDictionary()
_loading = threading.Lock()


def language_model(name: str, engine: Engine) -> "LanguageModel":
    """Return the one copy of a model on the device of `engine`."""
    with _loading:
        key = name, engine.device
        model = _loaded[key] = _loaded.get(key) or LanguageModel(
            find_model(name, "vlm_model"), engine
        )
        return model


class LanguageModel:
    """Answers greedily, so the same question gets the same answer. Threads take turns."""

    def __init__(self, folder: Path, engine: Engine) -> None:
        self._device, self._dtype = placement(engine.device)
        self._processor, network = _load(folder, self._dtype)
        self._network = network.to(self._device)
        self._lock = threading.Lock()
        images = self._processor.image_processor
        if getattr(images, "do_image_splitting", False):  # SmolVLM would encode 17 tiles.
            images.do_image_splitting = False
            images.size = getattr(images, "max_image_size", images.size)

    def answer(
        self, image: Image, question: str, *, opening: str = "", tokens: int, seconds: float
    ) -> str:
        """Return what follows `opening` in the answer. If it is cut short, its last word goes."""
        with self._lock, torch.inference_mode():
            inputs = self._inputs(self._chat(question, opening, with_image=True), image)
            said = self._network.generate(
                **inputs,
                max_new_tokens=tokens,
                max_time=seconds,
                do_sample=False,
                no_repeat_ngram_size=4,
            )[0, inputs["input_ids"].shape[1] :]
            tokenizer = self._processor.tokenizer
            text: str = tokenizer.decode(said, skip_special_tokens=True)
            ended = int(said[-1]) in tokenizer.all_special_ids
            return text if ended else re.sub(r"\b\w+$", "", text)

    def tokens_of(self, words: Collection[str]) -> dict[str, int]:
        """Return the token of each of `words` that is a single one in mid-sentence."""
        with self._lock:
            rows = self._tokenise([f"a {word}" for word in words])
        return {word: row[1] for word, row in zip(words, rows, strict=True) if len(row) == 2}

    def next_tokens(
        self,
        image: Image | None,
        question: str,
        opening: str,
        names: Sequence[str],
        *,
        seconds: float,
    ) -> Iterator[torch.Tensor]:
        """Yield the logits of the token after `opening`, for each name until the time is up.

        A name stands for each ` {}` in `question` and `opening`. What comes before the first, with
        the image, is read only once.
        """
        if not names:
            return
        deadline = time.monotonic() + seconds
        with self._lock, torch.inference_mode():
            chat = self._chat(question, opening, with_image=image is not None)
            shared = chat.partition(" {}")[0]
            start, *rows = self._tokenise([shared, *(chat.replace("{}", name) for name in names)])
            read = _cache_of(self._network(**self._inputs(shared, image), use_cache=True))
        for row in rows:
            with self._lock, torch.inference_mode():
                rest = torch.tensor([row[len(start) :]], device=self._device)
                logits = self._network(input_ids=rest, **copy.deepcopy(read)).logits
            yield logits[0, -1].float().cpu()
            if time.monotonic() > deadline:
                return

    def _chat(self, question: str, opening: str, *, with_image: bool) -> str:
        content = [{"type": "image"}] * with_image + [{"type": "text", "text": question}]
        chat: str = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        return f"{chat} {opening}" if opening and not chat[-1].isspace() else chat + opening

    def _tokenise(self, texts: list[str]) -> Any:
        return self._processor.tokenizer(texts, add_special_tokens=False)["input_ids"]

    def _inputs(self, chat: str, image: Image | None) -> Any:
        picture = None
        if image is not None:
            picture = PIL.Image.fromarray(image)
            picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        start = self._processor.tokenizer.bos_token  # Only some chat templates write it.
        inputs = self._processor(
            text=chat,
            images=picture,
            add_special_tokens=not (start and chat.startswith(start)),
            return_tensors="pt",
        )
        return inputs.to(self._device, dtype=self._dtype)


def _cache_of(output: Any) -> dict[str, transformers.Cache]:
    """Return it under its own name, which differs between versions of transformers."""
    return {key: part for key, part in output.items() if isinstance(part, transformers.Cache)}


def _load(folder: Path, dtype: torch.dtype) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        processor = transformers.AutoProcessor.from_pretrained(folder, **safely)
        loaded: Any = transformers.AutoModelForImageTextToText.from_pretrained(
            folder, dtype=dtype, use_safetensors=True, output_loading_info=True, **safely
        )
    except Exception as error:
        raise VfssError(
            f"vlm_model: {folder} is not a whole image-text-to-text model in safetensors, with no "
            f"code of its own: {str(error).strip().partition(chr(10))[0]:.200}"
        ) from error
    network, report = loaded
    if report["missing_keys"]:
        raise VfssError(f"vlm_model: {folder} lacks the weight {min(report['missing_keys'])}")
    if not (hasattr(processor, "image_processor") and processor.chat_template):
        raise VfssError(f"vlm_model: {folder} lacks an image processor or a chat template")
    return processor, network
