"""Sentence embeddings from an ONNX model that the user names. They need the `embed` extra."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

import numpy as np
from cachetools import LRUCache

from cml_core import progress
from cml_core.errors import SettingError
from cml_core.parallel import thread_map

SUGGESTED_MODEL = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER = "tokenizer.json"
# Where exporters put the network, the smallest first.
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 256
_TEXTS_A_STEP = 32
_REMEMBERED_BYTES = 256 * 2**20

_remembered = LRUCache[tuple[str, bytes], np.ndarray](_REMEMBERED_BYTES, getsizeof=lambda each: each.nbytes)
_remembering = Lock()


def embed(texts: Sequence[str], model: str) -> np.ndarray:
    """Give each text a vector of length 1, or zeros if it is blank.

    `model` is a folder or a name on the Hugging Face hub. Vectors are remembered, so that the folds of a
    comparison do not embed a text again.
    """
    network = load_model(model)
    keys = {text: (model, hashlib.sha256(text.encode(errors="replace")).digest()) for text in texts}
    with _remembering:
        vectors = {text: _remembered[key] for text, key in keys.items() if key in _remembered}
    new = [text for text in keys if text not in vectors]

    def embed_some(some: list[str]) -> None:
        found = {text: network(text) for text in some}
        with _remembering:
            vectors.update(found)
            _remembered.update({keys[text]: vector for text, vector in found.items()})

    thread_map(
        embed_some, [new[start : start + _TEXTS_A_STEP] for start in range(0, len(new), _TEXTS_A_STEP)]
    )
    progress.report(1)
    return np.array([vectors[text] for text in texts]).reshape(len(texts), network.width)


class SentenceModel:
    """A tokenizer and a transformer, whose token vectors are averaged."""

    def __init__(self, tokenizer: str, network: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        settings = Tokenizer.from_file(tokenizer)
        settings.padding = None
        settings.truncation = Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = settings.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # `thread_map` shares the texts among the threads that are allowed
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.width = len(self._pooled("a"))

    def __call__(self, text: str) -> np.ndarray:
        """Embed one text. In a batch, a quantised network's result would depend on the other texts."""
        if not text.strip():
            return np.zeros(self.width, np.float32)
        vector = self._pooled(text)
        return vector / np.linalg.norm(vector)

    def _pooled(self, text: str) -> np.ndarray:
        tokens = self._tokenizer.encode(text.encode(errors="replace").decode())
        offered = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        output = self._session.run(None, {name: np.array([offered[name]], np.int64) for name in self._inputs})
        return np.atleast_2d(output[0][0]).mean(axis=0)


@lru_cache(maxsize=2)
def load_model(model: str) -> SentenceModel:
    """Open a folder, or a model of the hub, which is downloaded the first time."""
    try:
        import huggingface_hub  # noqa: F401
        import onnxruntime  # noqa: F401
        import tokenizers  # noqa: F401
    except ImportError as error:
        raise SettingError(
            "A sentence model needs the embed extra. In your clone, run: pip install '.[embed]'"
        ) from error
    advice = f"Name a folder or a Hugging Face model with {_TOKENIZER} and ONNX, such as {SUGGESTED_MODEL}."
    tokenizer = _find_file(model, [_TOKENIZER])
    network = tokenizer and _find_file(model, _NETWORKS)
    if not (tokenizer and network):
        raise SettingError(
            f"The sentence model {model!r} was not found, or cannot be downloaded now. {advice}"
        )
    try:
        return SentenceModel(tokenizer, network)
    except Exception as error:  # both libraries raise plain exceptions for a file that they cannot use
        raise SettingError(f"{model!r} cannot be used as a sentence model ({error}). {advice}") from error


def is_on_this_machine(model: str) -> bool:
    """Say whether `load_model` would find all its files without asking another machine."""
    is_network_path = model.replace("\\", "/").startswith("//")
    if is_network_path or find_spec("huggingface_hub") is None:
        return False
    return all(_find_file(model, names, may_download=False) for names in ([_TOKENIZER], _NETWORKS))


def _find_file(model: str, names: Sequence[str], may_download: bool = True) -> str | None:
    """Find the first of these files that the model has. The hub is asked only if none is on this machine."""
    from huggingface_hub import hf_hub_download

    folder = Path(model).expanduser()
    if folder.is_dir():
        return next((str(folder / name) for name in names if (folder / name).is_file()), None)
    for is_local in (True, False) if may_download else (True,):
        for name in names:
            try:
                return hf_hub_download(model, name, local_files_only=is_local)
            except Exception:  # the hub's errors for a bad name, a missing file and no network share no base
                continue
    return None
