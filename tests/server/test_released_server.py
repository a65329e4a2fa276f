"""A server that is upgraded keeps the promises that the released version made."""

from tests.support import released
from tests.support.programs import wait_for


def test_a_waiting_job_runs_and_a_token_keeps_its_filter(serve, tmp_path):
    answers = released.unpack(tmp_path, "0002")
    main, user = ({"Authorization": f"Bearer {answers[key]}"} for key in ("main_token", "token"))
    with serve(tmp_path / "index", "--root", tmp_path, "--token", answers["main_token"]) as client:

        def job():
            return client.get(f"/api/jobs/{answers['job']}", headers=main).json()

        wait_for(lambda: job().get("finished"), seconds=180)
        assert (job()["state"], job()["asset_ids"]) == ("done", ["MAM-20"])
        allowed = client.get("/api/assets", headers=user).json()
        assert {asset["asset_id"] for asset in allowed} == {"MAM-17", "MAM-20"}
        for headers, found in ((main, ["MAM-18"]), (user, [])):
            hits = client.get("/api/search?query=a rocket on a launch pad", headers=headers).json()
            assert [hit["asset_id"] for hit in hits["hits"]] == found
