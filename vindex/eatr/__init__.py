"""EaTR, the event-aware grounding transformer (Jang et al., ICCV 2023).

Tensors in, tensors out: this package knows nothing of videos or indexes. Equation numbers are the
paper's. A span is (centre, width), as fractions of the video or window.
"""
