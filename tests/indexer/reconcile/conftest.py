import functools
import shutil

import pytest

import vindex
from tests.indexer.reconcile.story import Story
from tests.support import quick


@functools.cache
def _empty_index(top):
    with vindex.Library(top / "empty index") as made:
        return quick.with_small_model(made).folder


@pytest.fixture
def library(tmp_path, tmp_path_factory):
    """It is empty, and has the small model. Copying an index costs far less than making one."""
    index = shutil.copytree(_empty_index(tmp_path_factory.getbasetemp()), tmp_path / "index")
    with vindex.Library(index, wait=30) as opened:
        yield opened


@pytest.fixture(params=["own id", "plain"])
def story(request, library, tmp_path, clips):
    return Story(library, tmp_path, clips, request.param)


@pytest.fixture
def described(library, tmp_path, clips):
    return Story(library, tmp_path, clips, "own id")
