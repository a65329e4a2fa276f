"""The library view, and a server that dies."""

import re
import shutil

import filelock
import pytest
from playwright.sync_api import expect

from tests.support import quick

pytestmark = pytest.mark.usefixtures("brisk_polling")


def test_a_job_tells_all_that_it_did_and_a_missing_root_is_marked(
    page, serve, library, root, shots, studio, tmp_path
):
    shutil.copy(shots["coffee"], root)
    quick.with_small_model(library).build(root)
    (root / "cat.mp4").rename(root / "kitten.mp4")
    (root / "coffee.mp4").unlink()
    (root / "stray.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nhello\n")
    (root / "empty.mp4").touch()
    whole = studio["vp9.webm"].read_bytes()
    (root / "short.webm").write_bytes(whole[: len(whole) * 2 // 3])
    with serve(library.folder, "--root", root) as client:
        page.goto(f"{client.base_url}?view=library")
        page.get_by_role("button", name="Index", exact=True).first.dblclick()
        job = page.locator(".job")
        expect(job).to_contain_text("1 only in part · 1 unchanged · 1 moved · 1 removed · 1 failed")
        assert len(client.get("/api/jobs").json()) == 1
        job.get_by_text("2 warnings").click()
        expect(job.get_by_text("stray.srt")).to_be_visible()
        page.get_by_role("button", name="failed 1").click()
        expect(page.locator("tbody tr")).to_have_text([re.compile("empty.mp4.*the file is empty")])
        job.get_by_text("1 file removed from the index").click()
        expect(job.get_by_text("coffee.mp4")).to_be_visible()
        root.rename(tmp_path / "unplugged")
        expect(page.locator(".root").first).to_contain_text("This folder is missing")
        expect(page.locator("tbody .state")).to_have_text("offline")
        page.get_by_role("button", name="Index", exact=True).first.click()
        expect(page.get_by_role("button", name=re.compile("^offline"))).to_be_visible()
        page.close()


def test_the_table_stays_current_and_on_its_page(page, serve, library, footage):
    for number in range(60):
        footage.save(f"take{number:02}", ("cat", 2))
    quick.with_small_model(library).import_features(footage.folder, fps=1)
    with serve(library.folder) as client:
        rows = page.locator("tbody tr")
        page.goto(f"{client.base_url}?view=library")
        page.get_by_label("Next page").click()
        expect(rows).to_have_count(10)
        client.delete("/api/assets/take59")
        expect(page.get_by_role("button", name="All 59")).to_be_visible()
        expect(rows).to_have_count(9)
        page.get_by_label("Find by name").fill("KE07")
        expect(rows).to_have_text([re.compile("take07.*0:02")])
        footage.save("take07", ("cat", 1))
        (footage.folder / "take59.npy").unlink()
        library.import_features(footage.folder, fps=1)  # The counts stay as they were.
        expect(rows).to_have_text([re.compile("take07.*0:01")])
        page.get_by_label("Find by name").fill("nothing")
        expect(page.locator(".files")).to_contain_text("No file here has")
        page.close()


def test_a_search_during_the_first_indexing_says_so_and_then_finds(page, serve, library, root):
    quick.with_small_model(library)
    with serve(library.folder, "--root", root) as client:
        with filelock.FileLock(library.folder / "writer.lock"):  # So the jobs cannot end.
            for path in (root, root / "space"):
                client.post("/api/jobs", json={"path": str(path)})
            page.goto(f"{client.base_url}?view=library")
            page.get_by_role("button", name="Cancel").first.click()
            expect(page.locator(".job").first).to_contain_text("nothing was changed")
            page.goto(f"{client.base_url}?query=a+cat")
            expect(page.locator("h1")).to_have_text("Indexing is under way")
        expect(page.locator(".sure .card")).to_have_text([re.compile("cat.mp4")], timeout=60_000)
        page.close()


def test_a_dead_server_is_told_of_and_its_job_is_taken_up_again(page, serve, library, root):
    quick.with_small_model(library)
    with filelock.FileLock(library.folder / "writer.lock"):  # So the job cannot end.
        with serve(library.folder, "--root", root) as client:
            page.goto(f"{client.base_url}?view=library")
            page.get_by_role("button", name="Index", exact=True).click()
            expect(page.locator(".job .state")).to_have_text("running")
            expect(page.get_by_role("button", name="Index", exact=True)).to_be_disabled()
            order = {"path": str(root / "space")}
            assert len({client.post("/api/jobs", json=order).json()["id"] for _ in "12"}) == 1
            expect(page.locator(".job .state")).to_have_text(["queued", "running"])
            client.server.kill()
        expect(page.locator(".banner")).to_contain_text("does not answer")
        expect(page.locator(".job .state")).to_have_text(["unknown", "unknown"])
        expect(page.locator("progress")).to_have_count(0)
        page.locator("#query").fill("a cat")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("That did not work")
    with serve(library.folder, "--root", root, "--port", str(client.base_url.port)):
        expect(page.locator(".banner")).to_have_count(0)
        expect(page.locator("h1")).not_to_have_text("That did not work")
        page.go_back()
        expect(page.locator(".job .state")).to_have_text(["done", "done"])
        page.close()
