"""Frames and sentences to vectors. The only importer of open_clip."""

DEFAULT_MODEL = "ViT-B-32-quickgelu"
DEFAULT_SPEECH_MODEL = "openai/whisper-base"
GPU_BATCH = 64
