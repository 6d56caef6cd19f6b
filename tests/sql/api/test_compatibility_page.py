from pathlib import Path

from spark_core.sql.compatibility_page import current


def test_the_page_is_current():
    page = (Path(__file__).parents[3] / "docs" / "compatibility.md").read_text("utf-8")
    assert "`DataFrame.writeStream`" in page
    assert page == current(page)
