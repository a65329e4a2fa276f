"""Files to frames, clocks and timecode. The only importer of av.

`types`, `container.formats` and `metadata.timecode` are light enough for any process. The rest
runs in workers, which are given it through `tasks`.
"""

from pathlib import Path

STILLS = Path(__file__).with_name("stills")  # the photographs that ship with vindex
