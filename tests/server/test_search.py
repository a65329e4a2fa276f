"""Composed queries, topics and sheets over HTTP."""

import base64
import dataclasses
import io

from PIL import Image

import vindex
from vindex.media import STILLS

ROCKET = {"image": base64.b64encode((STILLS / "rocket.jpg").read_bytes()).decode()}


def answer(response):
    return response.raise_for_status().json()


def test_conditions_are_texts_moments_or_pictures(site):
    cat = {"asset_id": "films/1", "start": 0, "end": 3}
    body = {"like": [cat], "then": ROCKET, "without": ["snow"], "within": ["master"]}
    found = answer(site.post("/api/search", json=body))
    assert [(part["role"], part["kind"]) for part in found["read_as"]] == [
        *(("find", "moment"), ("without", "text")),
        *(("then", "image"), ("without", "text")),
    ]
    assert found["hits"][0]["start"] < 3 < 5 < found["hits"][0]["end"]
    assert answer(site.post("/api/search", json={"query": "a cat", "unlike": cat}))["hits"] == []
    in_url = answer(site.get("/api/search", params={"query": "a cat", "with": '["a", "at night"]'}))
    assert [part["text"] for part in in_url["read_as"]] == ["a cat", "a", "night"]
    curve = answer(site.post("/api/relevance/master", json=ROCKET))
    assert 3.3 < max(curve, key=lambda point: point[1])[0] < 6.7


def test_a_text_is_never_read_as_a_file(site):
    path = str(STILLS / "rocket.jpg")
    found = answer(site.post("/api/search", json={"query": "a cat", "without": path}))
    assert found["read_as"][1] == {"role": "without", "kind": "text", "text": path}
    assert site.post("/api/search", json={"query": "a cat", "unlike": path}).status_code == 422


def test_a_hit_has_the_fields_that_the_document_describes(site):
    query = {"query": "a cat", "metadata": True, "within": '["film.webm"]'}
    [hit] = answer(site.get("/api/search", params=query))["hits"]
    assert hit["metadata"] == {"project": "spring"}
    document = answer(site.get("/openapi.json"))
    fields = document["components"]["schemas"]["Hit"]["properties"]
    assert set(fields) == set(hit) > {field.name for field in dataclasses.fields(vindex.Moment)}
    assert all(field["description"] for field in fields.values())
    body = document["paths"]["/api/search/picture"]["post"]["requestBody"]["content"]
    assert body["application/octet-stream"]["schema"] == {"type": "string", "format": "binary"}


def test_topics_take_filters_and_their_examples_go_on_a_sheet(site):
    topics = answer(site.get("/api/topics", params={"where": '{"project": "spring"}'}))["topics"]
    examples = [example for topic in topics for example in topic["examples"]]
    assert {example["asset_id"] for example in examples} == {"films/1"}
    sheet = site.post("/api/sheet", json={"moments": examples[:2]}).raise_for_status()
    assert Image.open(io.BytesIO(sheet.content)).size == (664, 232)
