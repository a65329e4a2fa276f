"""Fetches a Whisper model and converts it for CTranslate2."""

from pathlib import Path

from ctranslate2.converters import TransformersConverter
from huggingface_hub import snapshot_download

from vindex import compiled
from vindex.errors import VindexError


def compile_into(name: str, folder: Path) -> None:
    try:
        source = (
            name
            if Path(name).is_dir()
            else snapshot_download(
                name,
                allow_patterns=["*.json", "merges.txt", "model*.safetensors"],
                ignore_patterns=["*fp32*"],
            )
        )
    except (OSError, ValueError):
        raise VindexError(
            f"Could not download the speech model {name} from huggingface.co. Check its name "
            "(such as openai/whisper-small) and the connection."
        ) from None
    converter = TransformersConverter(
        source, copy_files=["tokenizer.json", "preprocessor_config.json"]
    )
    converter.convert(str(folder), quantization="float16", force=True)


if __name__ == "__main__":
    compiled.run_compiler(compile_into)
