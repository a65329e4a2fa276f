import pytest

import vindex
from tests.support import archive as archives
from tests.support import quick


@pytest.fixture(scope="session")
def archive(tmp_path_factory, studio, shots):
    return archives.make(tmp_path_factory.mktemp("archive") / "footage", studio, shots)


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, archive):
    with vindex.Library(tmp_path_factory.mktemp("undisturbed")) as library:
        library.build(archive)
        return archives.everything(library)


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    return quick.Clips(tmp_path_factory.mktemp("clips"))


@pytest.fixture(scope="module")
def quick_builds():
    with quick.one_extractor():
        yield
