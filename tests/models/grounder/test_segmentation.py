import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.forms import QUERIES

scenes = st.lists(
    st.tuples(
        st.sampled_from(sorted(QUERIES)), st.sampled_from([1, 2, 7, 24, 47, 49, 800]), st.booleans()
    ),
    min_size=1,
    max_size=6,
)


@settings(max_examples=25)
@given(scenes=scenes)
def test_events_tile_a_video_and_never_straddle_a_cut(library, footage, scenes):
    footage.save("film", *scenes)
    library.import_features(footage.folder, fps=1)
    events = library.events("film")
    ends = np.cumsum([seconds for _, seconds, _ in scenes])
    assert [event.start for event in events] == [0, *(event.end for event in events[:-1])]
    assert events[-1].end == ends[-1]
    cuts = {
        end
        for end, (scene, following) in zip(ends, itertools.pairwise(scenes), strict=False)
        if scene[0] != following[0]
    }
    assert cuts <= {event.start for event in events}


def test_a_still_hour_is_a_handful_of_events(library, footage):
    footage.save("feed", ("bricks", 3600, True))
    library.import_features(footage.folder, fps=1)
    assert len(library.events("feed")) < 10
