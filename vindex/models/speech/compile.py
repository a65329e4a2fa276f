"""Fetches a Whisper model and converts it for CTranslate2."""

from pathlib import Path

from ctranslate2.converters import TransformersConverter

from vindex.errors import VindexError
from vindex.models import compiled, hub


def compile_into(name: str, folder: Path) -> None:
    source = name if Path(name).is_dir() else _download(name)
    converter = TransformersConverter(
        source, copy_files=["tokenizer.json", "preprocessor_config.json"]
    )
    converter.convert(str(folder), quantization="float16", force=True)


def _download(name: str) -> str:
    try:
        return str(
            hub.download(name, "*.json", "merges.txt", "model*.safetensors", ignore="*fp32*")
        )
    except (OSError, ValueError):
        raise VindexError(
            f"Could not download the speech model {name} from huggingface.co. Check its name "
            "(such as openai/whisper-small) and the connection."
        ) from None


if __name__ == "__main__":
    compiled.run_compiler(compile_into)
