import io
import zipfile

import pytest

from rewardtune import SearchRequest
from tests.support.in_process import opened
from tests.support.releases import VERSIONS, Release
from tests.support.reports import compile_latex, record_in


@pytest.mark.parametrize("version", VERSIONS)
def test_a_releases_searches_are_reported_without_todays_versions(version, tmp_path):
    release = Release(version, tmp_path)
    with opened(release.home) as client:
        for name, search_id in release.ids.items():
            zipfile.ZipFile(io.BytesIO(client.report(search_id))).extractall(tmp_path / name)
            record, plan = record_in(tmp_path / name), client.search(search_id).plan
            assert record["plan"]["software"].get("rewardtune", version) == version
            assert record["written_by"] not in (tmp_path / name / "report.md").read_text()
            if plan.subject.kind != "runner":
                again = client.estimate(SearchRequest(**record["request"])).plan
                assert (again.space, again.table_id) == (plan.space, plan.table_id)
                assert not plan.training or again.training.recipe == plan.training.recipe
    assert "Unfinished search" in record_in(tmp_path / "interrupted")["marks"]
    for name in ("trained", "blended"):
        compile_latex(tmp_path / name)
