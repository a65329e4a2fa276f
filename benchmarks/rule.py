"""The control for the decoder: a rule with no training, on the same shortlist and evidence.

Take the frame with most evidence, of look and change together, grow while the evidence stays over
a share of that, and move each end onto a cut that lies within a frame of it.
"""

from unittest import mock

import numpy as np

from vindex.models.grounder.runtime import frame_cues
from vindex.query.visual.grounding import _Decoder, _Span
from vindex.store.vectors import frames

_NEAR_FRAMES = 12  # The decoder, too, may prefer a better frame beside the shortlisted event.


def by_rule(share):
    def moment(decoder, video, event, room):
        found = frames.read(
            decoder._snapshot, decoder._space.stored, video.id, room.first, room.stop
        )
        evidence = frame_cues(found, decoder._query, decoder._space.reference)[:, 0]
        near = max(0, event.first - room.first - _NEAR_FRAMES)
        peak = near + int(evidence[near : event.stop - room.first + _NEAR_FRAMES].argmax())
        low = np.flatnonzero(evidence < evidence[peak] - (1 - share) * abs(evidence[peak]))
        cuts = np.flatnonzero(found.cuts) + 1
        first = _onto(cuts[cuts <= peak], low[low < peak].max(initial=-1) + 1)
        stop = _onto(cuts[cuts > peak], low[low > peak].min(initial=len(found)))
        return _Span(room.first + first, room.first + stop), 1.0

    return mock.patch.object(_Decoder, "moment", moment)


def _onto(cuts, end):
    return int(min(cuts[abs(cuts - end) <= 1], key=lambda cut: abs(cut - end), default=end))
