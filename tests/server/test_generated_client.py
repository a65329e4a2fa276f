"""A client that openapi-python-client generates from the OpenAPI document works."""

import importlib
import re
import subprocess
import sys

import pytest
from PIL import Image

from tests.support.programs import wait_for


@pytest.fixture(scope="module")
def document(site):
    return site.get("/openapi.json").json()


@pytest.fixture(scope="module")
def generated(site, tmp_path_factory):
    """The generator warns of each call or answer that it has to leave out, and then fails."""
    folder = tmp_path_factory.mktemp("generated")
    (folder / "openapi.json").write_bytes(site.get("/openapi.json").content)
    (folder / "config.yml").write_text("post_hooks: []")  # They only format the code.
    options = "--path openapi.json --config config.yml --meta none --fail-on-warning"
    command = [sys.executable, "-m", "openapi_python_client", "generate", *options.split()]
    subprocess.run(command, cwd=folder, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("vindex_client")


@pytest.fixture(scope="module")
def models(generated):
    return importlib.import_module("vindex_client.models")


@pytest.fixture(scope="module")
def call(generated, site):
    with generated.Client(str(site.base_url), httpx_args={"trust_env": False}) as client:

        def call(name, /, *arguments, **keywords):
            method = importlib.import_module(f"vindex_client.api.{name}")
            return method.sync_detailed(*arguments, client=client, **keywords).parsed

        yield call


def test_every_call_parameter_and_field_is_described_and_plainly_named(document):
    operations = [it for methods in document["paths"].values() for it in methods.values()]
    names = [operation["operationId"] for operation in operations]
    assert len(set(names)) == len(names)
    assert all(re.fullmatch(r"[a-z]+(_[a-z]+){0,2}", name) for name in names)
    described = {operation["operationId"]: operation for operation in operations}
    for operation in operations:
        for parameter in operation.get("parameters", ()):
            described[operation["operationId"], parameter["name"]] = parameter
    for model, schema in document["components"]["schemas"].items():
        assert model.isalpha()  # FastAPI tells two models of one name apart by their modules.
        described |= {(model, name): field for name, field in schema["properties"].items()}
    assert [name for name, part in described.items() if not part.get("description")] == []


def test_every_generated_call_can_be_imported(generated, document):
    for methods in document["paths"].values():
        for operation in methods.values():
            name = f"vindex_client.api.{operation['tags'][0]}.{operation['operationId']}"
            assert importlib.import_module(name).sync_detailed


def test_it_searches_by_text_and_by_picture_and_fetches_thumbnails(call, models, generated, site):
    answer = call("search.search_by_url", query="a rocket", within='["films/1"]', metadata=True)
    hit = answer.hits[0]
    assert (hit.asset_id, hit.metadata.to_dict()) == ("films/1", {"project": "spring"})
    assert answer.read_as[0].text == "a rocket"
    picture = call("media.get_thumbnail", hit.asset_id, time=hit.peak)
    assert picture.payload.getvalue() == site.get(hit.thumbnail_url).content
    found = call("search.search_by_picture", body=picture, within='["master"]').hits[0]
    assert found.start < hit.peak < found.end
    assert found.metadata is generated.types.UNSET
    like = models.Span(hit.asset_id, hit.start, hit.end)
    found = call("search.search_by_body", body=models.SearchInBody(like=like, within=["master"]))
    assert found.hits[0].start < hit.peak < found.hits[0].end
    moments = [models.SheetMoment.from_dict(hit.to_dict())]
    assert (
        Image.open(call("search.draw_sheet", body=models.Sheet(moments)).payload).format == "JPEG"
    )


def test_every_change_to_a_collection_answers_with_the_collection(call, models):
    number = call("collections.create_collection", body=models.NewCollection("Generated")).id
    new = models.NewSelects([models.NewSelect("master", 1, 2), models.NewSelect("master", 4, 5)])
    first, second = call("collections.add_selects", number, body=new).selects
    edited = call("collections.edit_select", number, first.id, body=models.SelectChanges(end=3))
    assert edited.selects[0].end == 3
    assert call("collections.remove_select", number, second.id).count == 1
    changes = models.CollectionChanges(note="a note")
    assert call("collections.update_collection", number, body=changes).note == "a note"
    assert call("collections.get_collection", number).selects[0].start_timecode == "10:00:01:00"
    request = models.ExportRequest(models.ExportRequestFormat.EDL, collection=number)
    assert b"10:00:01:00 10:00:03:00" in call("media.export", body=request).payload.read()
    call("collections.delete_collection", number)
    assert isinstance(call("collections.get_collection", number), models.Failure)


def test_it_can_both_replace_and_merge_metadata(call, models):
    def updated(metadata, **options):
        body = models.Changes.from_dict({"metadata": metadata})
        return call("assets.update_asset", "films/1", body=body, **options).metadata.to_dict()

    assert updated({"rating": 4}, merge=True) == {"project": "spring", "rating": 4}
    assert updated({"project": "spring"}) == {"project": "spring"}


def test_it_reads_assets_jobs_and_the_status(call, models, site):
    assert call("service.get_status").index.assets["failed"] == 1
    assert [asset.asset_id for asset in call("assets.list_assets", name="dnxhr")] == ["master"]
    assert call("assets.get_facets").assets == 4
    assert call("assets.get_transcript", "films/1")[0].start == 8
    assert call("assets.get_shots", "master")[-1].end == 12
    assert len(call("assets.get_relevance", "master", query="a rocket")[0]) == 2
    job = call("service.submit_job", body=models.JobRequest(path=str(site.root / "dnxhr.mxf")))
    assert wait_for(lambda: call("service.get_job", job.id).report).unchanged == 1
