import pytest

from core.data.catalog import bundled_source, catalog, read_table
from core.notes import InputError
from tests.helpers import houses

LISTING = """
opening = "town"
[datasets.town]
file = "town.csv"
credit = "The town's register"
spec = { target = "price", features = ["area"] }
columns = { price = { unit = "€" } }
"""


def test_a_host_adds_data_and_chooses_the_opening(tmp_path, monkeypatch):
    houses().to_csv(tmp_path / "town.csv", index=False)
    (tmp_path / "catalog.toml").write_text(LISTING, encoding="utf-8")
    monkeypatch.setenv("FITBOARD_CATALOG", str(tmp_path / "catalog.toml"))
    assert catalog().opening == "town"
    assert "ames" in catalog().datasets
    assert (read_table("town")["price"].unit, read_table("town").credit) == ("€", "The town's register")


def test_a_bad_catalogue_names_the_fault(tmp_path, monkeypatch):
    (tmp_path / "catalog.toml").write_text(LISTING.replace("features", "feature"), encoding="utf-8")
    monkeypatch.setenv("FITBOARD_CATALOG", str(tmp_path / "catalog.toml"))
    with pytest.raises(InputError, match="feature"):
        catalog()


def test_a_visitors_name_for_data_is_never_a_path(tmp_path):
    houses().to_csv(tmp_path / "private.csv")
    with pytest.raises(InputError, match="no data set"):
        bundled_source(str(tmp_path / "private.csv"))
