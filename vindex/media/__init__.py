"""Files to frames, clocks and timecode. The only importer of av.

`records`, `formats` and `timecode` are light enough for any process. The rest runs in workers.
"""
