"""Runs a compiled grounder, without torch."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vindex.models import compiled
from vindex.models.change import CHANGE_WEIGHT, REACH_FRAMES, frame_changes
from vindex.models.grounder import WINDOW_FRAMES
from vindex.models.reference import Query, Reference
from vindex.vectors import packing
from vindex.vectors.floats import Vectors
from vindex.vectors.frames import Frames, Window
from vindex.vectors.packing import Packed

Flags = NDArray[np.bool_]
_GRAPHS = "grounder-2"  # Rename it when the graphs' inputs change, so that they are compiled anew.

# The first frames and the stops of all spans in a window, in the order of their probabilities.
SPAN_EDGES = np.array(np.triu_indices(WINDOW_FRAMES + 1, 1))


def padded(values: NDArray[Any], length: int, axes: int | None = None) -> NDArray[Any]:
    """With zeros, along its first few axes or all of them."""
    axes = axes or values.ndim
    result = np.zeros((length,) * axes + values.shape[axes:], values.dtype)
    result[tuple(map(slice, values.shape))] = values
    return result


def evidence_of(features: Packed, query: Query) -> Vectors:
    products = packing.products(features["values"], query.direction) * features["scale"]
    return np.asarray(products - query.unrelated, np.float32)


def frame_cues(frames: Frames, query: Query, reference: Reference) -> Vectors:
    """(frame, 3): the evidence of look and change together, on the query's own scale; that of the
    change alone; and that of the change between a frame's two neighbours."""
    cues = np.zeros((len(frames), 3), np.float32)
    cues[:, 0] = evidence_of(frames.features, query)
    if change := query.change:
        vectors = packing.unpack(frames.features)
        for column, reach in ((1, REACH_FRAMES), (2, 1)):
            changes = frame_changes(vectors, frames.cuts, reference, reach)
            cues[:, column] = np.vecdot(changes, change.direction)
        cues[:, 0] += CHANGE_WEIGHT * cues[:, 1]
    cues[:, 0] = query.own_scale(cues[:, 0])
    return cues


def query_cues(query: Query) -> Vectors:
    cut_off, change = query.own_scale(np.float32(query.cut_off)), query.change
    kinds = bool(change and change.is_required), bool(change), query.is_brief
    return np.array([cut_off, query.fullness, *kinds], np.float32)


class Grounder:
    """Safe to call from many threads."""

    def __init__(self, weights: bytes, models: compiled.ModelFolder) -> None:
        notice = "Preparing the grounder for this machine, once."
        folder = models.compiled("vindex.models.grounder.compile", _GRAPHS, notice, weights)
        self._graph = compiled.loaded_once(
            lambda name: compiled.session(folder / f"{name}.onnx", threads=1)
        )

    def find_slots(self, distances: Vectors, cuts: Flags, mask: Flags) -> tuple[Vectors, Vectors]:
        """For a batch of windows: their slots, and the (first, stop) frames of those events."""
        inputs = {"distances": distances, "cuts": cuts, "mask": mask}
        graph = self._graph("events")  # Without event reasoning, it has dropped some inputs.
        slots, spans = graph.run(
            None, {port.name: inputs[port.name] for port in graph.get_inputs()}
        )
        return slots, spans

    def span_probabilities(
        self, window: Window, cues: Vectors, query: Query, spread: float
    ) -> Vectors:
        """For each of SPAN_EDGES: how likely it is to be a moment. `cues` are `frame_cues`."""
        graph, features = self._graph("moments"), window.frames.features
        by_frame = {
            "stored": features["values"],
            "cuts": window.frames.cuts,
            "mask": np.ones(len(features), bool),
            "evidence": cues,
        }
        inputs = {
            name: padded(values, WINDOW_FRAMES, axes=1)[None] for name, values in by_frame.items()
        }
        inputs["slots"] = window.slots.reshape(self._slots_shape)
        inputs["query"], inputs["spread"] = query_cues(query)[None], np.array(spread, np.float32)
        probabilities: Vectors = graph.run(None, inputs)[0][0]
        return probabilities

    @functools.cached_property
    def _slots_shape(self) -> list[int]:
        [shape] = (
            port.shape for port in self._graph("moments").get_inputs() if port.name == "slots"
        )
        return list(shape)
