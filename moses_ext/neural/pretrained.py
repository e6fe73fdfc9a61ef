"""A translation model of the Hugging Face hub, which the optional `transformers` runs. It reads and writes raw text."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any

from moses_ext.errors import InputError
from moses_ext.util.files import write_text

PRETRAINED = "pretrained"
"""The role of the model's part."""
_FILE = "moses-ext.json"
_BEAM = 4
_TASK = "translation_"


@dataclass(frozen=True)
class Usage:
    """How the model is told its languages. One for a single pair needs neither way."""

    name: str
    prefix: str = ""
    """Before each input, as for T5."""
    language_tokens: Sequence[str] = ()
    """Of source and target, as for NLLB and mBART."""


def require_library() -> None:
    if find_spec("transformers") is None:
        raise InputError("A pretrained model needs an optional library. Run: pip install transformers")


def store_pretrained(name: str, languages: tuple[str, str], folder: Path) -> None:
    """Copy the model of that name or folder, so that neither the hub nor a later release of it changes the output."""
    tokenizer, network = _load(str(Path(name).expanduser()) if name.startswith("~") else name)
    usage = Usage(name, _prefix(name, network.config, languages), _language_tokens(name, tokenizer, languages))
    with _quiet_library():
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    write_text(folder / _FILE, json.dumps(asdict(usage)))


class Pretrained:
    """What `store_pretrained` wrote. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, Lock()
        self.usage = Usage(**json.loads((folder / _FILE).read_bytes()))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return _load(str(self._folder))

    def translate(self, text: str) -> dict[str, float]:
        """Its best translations, each with its log probability per piece."""
        import torch

        from moses_ext.neural.runtime import torch_threads

        with self._lock:  # the tokeniser has state
            tokenizer, network = self._loaded
            first_token = {}
            if self.usage.language_tokens:
                source_token, target_token = self.usage.language_tokens
                tokenizer.src_lang = source_token
                first_token = {"forced_bos_token_id": tokenizer.convert_tokens_to_ids(target_token)}
            given = tokenizer(self.usage.prefix + text, return_tensors="pt", truncation=True)
        with torch_threads(1), torch.inference_mode():
            found = network.generate(
                **given,
                **first_token,
                do_sample=False,
                num_beams=_BEAM,
                num_return_sequences=_BEAM,
                max_length=3 * given["input_ids"].shape[1] + 10,
                length_penalty=1.0,
                return_dict_in_generate=True,
                output_scores=True,
            )
        with self._lock:
            texts = tokenizer.batch_decode(found.sequences, skip_special_tokens=True)
        translations: dict[str, float] = {}
        for translation, score in zip(texts, found.sequences_scores.tolist(), strict=True):
            translations.setdefault(translation, score)
        return translations


def _load(name: str) -> tuple[Any, Any]:
    require_library()
    from safetensors import SafetensorError
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    try:
        with _quiet_library():
            network = AutoModelForSeq2SeqLM.from_pretrained(name, dtype="float32", trust_remote_code=False)
            return AutoTokenizer.from_pretrained(name, trust_remote_code=False), network
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(
            f"Cannot load {name!r} as a pretrained encoder-decoder: {cause} Check its name or folder, and the network."
        ) from None


def _prefix(name: str, config: Any, languages: tuple[str, str]) -> str:
    tasks = getattr(config, "task_specific_params", None) or {}
    prefixes = {
        task.removeprefix(_TASK): own.get("prefix", "") for task, own in tasks.items() if task.startswith(_TASK)
    }
    wanted = "_to_".join(languages)
    if prefixes and wanted not in prefixes:
        known = ", ".join(pair.replace("_", " ") for pair in prefixes)
        raise InputError(f"{name} translates {known}, but not {' to '.join(languages)}.")
    return prefixes.get(wanted, "")


def _language_tokens(name: str, tokenizer: Any, languages: tuple[str, str]) -> list[str]:
    if not hasattr(tokenizer, "src_lang"):
        return []
    from babel.core import get_global

    aliases = get_global("language_aliases")
    tokens: dict[str, str] = {}
    for token in tokenizer.all_special_tokens:
        code = token.partition("_")[0]
        tokens.setdefault(aliases.get(code, code), token)
    if missing := [language for language in languages if language not in tokens]:
        raise InputError(f"{name} has no token such as de_DE or deu_Latn for {' and '.join(missing)}.")
    return [tokens[language] for language in languages]


@contextmanager
def _quiet_library() -> Iterator[None]:
    from transformers.utils import logging

    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            logging.enable_progress_bar()
