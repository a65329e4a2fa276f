"""The backbone: an image-text model that embeds frames and sentences. Only it imports open_clip."""

DEFAULT_MODEL = "ViT-B-16-SigLIP2"
CLIP_MODEL = "ViT-B-32-quickgelu"  # the default for imported features and for training
DEFAULT_SPEECH_MODEL = "openai/whisper-base"
GPU_BATCH = 64
