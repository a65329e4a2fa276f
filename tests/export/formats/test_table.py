import re
from pathlib import Path

import pytest

import vindex
from vindex.export.formats.table import FORMATS, format_of

pytestmark = pytest.mark.quick


def test_an_unknown_extension_is_refused_with_the_known_ones():
    with pytest.raises(vindex.VindexError, match=r"\.xml, \.fcpxml, .*\.mp4, or a folder"):
        format_of(Path("cut.clips"))


def test_the_pages_menu_offers_every_format():
    script = Path(vindex.__file__).with_name("server") / "static/collections/export.js"
    menu = re.search(r"const FORMATS = \{(.*?)\};", script.read_text(), re.DOTALL)[1]
    assert set(re.findall(r'^  "?(\w+)', menu, re.MULTILINE)) == FORMATS.keys()
