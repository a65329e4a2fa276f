"""Frames and sentences to vectors. The only importer of open_clip."""

DEFAULT_MODEL = "ViT-B-16-SigLIP2"
CLIP_MODEL = "ViT-B-32-quickgelu"  # the default for features that are made or used elsewhere
DEFAULT_SPEECH_MODEL = "openai/whisper-base"
GPU_BATCH = 64
