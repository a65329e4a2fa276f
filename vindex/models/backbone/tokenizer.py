"""Rebuilds an open_clip model's tokenizer in `tokenizers`, which loads without torch."""

import json
import re
import string
from pathlib import Path
from typing import Any

import open_clip
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

from vindex.errors import VindexError
from vindex.models import hub

_CLIP_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"


def portable_tokenizer(model_name: str, text_config: dict[str, Any]) -> tuple[Tokenizer, int]:
    """The tokenizer and its padding id. It neither pads nor truncates."""
    hosted = text_config.get("hf_tokenizer_name")
    options = text_config.get("tokenizer_kwargs", {})
    unknown = options.keys() - {"clean", "strip_sep_token", "reduction_mask"}
    unknown |= {key for key in ("tokenizer_type", "tokenizer_mode") if text_config.get(key)}
    if unknown:
        raise VindexError(
            f"vindex cannot rebuild the tokenizer of {model_name}, which sets {min(unknown)}. "
            "Choose another model."
        )
    if hosted and model_name.startswith("local-dir:"):
        hosted = model_name.removeprefix("local-dir:")
    if text_config.get("hf_model_name"):  # transformers may change it, as by adding a language.
        loaded = open_clip.get_tokenizer(model_name).tokenizer
        tokenizer, padding = loaded.backend_tokenizer, loaded.pad_token_id
    else:
        tokenizer, padding = _hosted(hosted) if hosted else (_clip(), 0)
    if options.get("strip_sep_token"):  # These models drop BERT's closing [SEP] token.
        [opening, _] = tokenizer.encode("").ids
        tokenizer.post_processor = processors.TemplateProcessing(
            single="START $A", special_tokens=[("START", opening)]
        )
    cleaning = options.get("clean", "whitespace" if hosted else "lower")
    steps: list[Any] = []
    if cleaning in ("canonicalize", "whitespace_underscore"):
        steps.append(normalizers.Replace("_", " "))
    if cleaning == "canonicalize":
        steps.append(normalizers.Replace(Regex(f"[{re.escape(string.punctuation)}]"), ""))
    if cleaning in ("canonicalize", "lower"):
        steps.append(normalizers.Lowercase())
    steps += [normalizers.Replace(Regex(r"\s+"), " "), normalizers.Strip()]
    own = [tokenizer.normalizer] if tokenizer.normalizer else []
    tokenizer.normalizer = normalizers.Sequence(steps + own)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer, padding


def _clip() -> Tokenizer:
    original = open_clip.SimpleTokenizer()
    merges = sorted(original.bpe_ranks, key=original.bpe_ranks.get)
    tokenizer = Tokenizer(models.BPE(original.encoder, merges, end_of_word_suffix="</w>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_CLIP_WORDS), behavior="removed", invert=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        single="START $A END",
        special_tokens=[("START", original.sot_token_id), ("END", original.eot_token_id)],
    )
    return tokenizer


def _hosted(source: str) -> tuple[Tokenizer, int]:
    """The tokenizer in a folder or in a repository of the hub, and its padding id."""
    names = "tokenizer.json", "tokenizer_config.json"
    folder = Path(source) if Path(source).is_dir() else hub.download(source, *names)
    definition, config = (json.loads((folder / name).read_bytes()) for name in names)
    for added in definition["added_tokens"]:
        added["normalized"] = False  # Cleaned like text, "</s>" would match every word's first "s".
    tokenizer = Tokenizer.from_str(json.dumps(definition))
    token = config.get("pad_token") or "<pad>"
    padding = tokenizer.token_to_id(token if isinstance(token, str) else token["content"])
    return tokenizer, padding or 0
