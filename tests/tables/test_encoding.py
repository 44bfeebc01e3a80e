import pytest

from cutline import InputError
from cutline.settings import Reading
from cutline.tables import encoding
from cutline.tables.reading import read_table

PLACES = {
    "cp1252": [
        *("España", "Crème", "Malmö", "Café", "São Paulo", "25°C", "£5", "Muñoz", "Genève", "København"),
        *("España,Crème,Malmö", "Köln,Düsseldorf,Gießen", "Niño,Peña,Logroño", "Liège,Sète,Nîmes", "Forlì,Cefalù"),
    ],
    "cp1250": ["Łódź,Kraków,Gdańsk", "Wrocław", "Plzeň,České Budějovice,Třebíč", "Győr,Pécs,Hódmezővásárhely"],
    "cp1251": ["Москва", "Київ,Львів,Харків"],
    "cp1253": ["Αθήνα,Πάτρα"],
    "cp1254": ["İstanbul,İzmir,Şanlıurfa", "Muğla,Eskişehir,Diyarbakır"],  # noqa: RUF001
    "cp1257": ["Šiauliai,Klaipėda,Panevėžys"],
    "cp932": ["東京,大阪,名古屋", "ポイント,さいたま"],
    "cp949": ["서울,부산,인천"],
    "gb18030": ["北京,上海,广州"],
    "big5": ["台北市,高雄市,台中市"],
}


def table_of(places, rows, separator=","):
    lines = [(f"{row / 7:.3f}", places[row % len(places)], "yes" if row % 3 else "no") for row in range(rows)]
    return "".join(separator.join(line) + "\n" for line in [("amount", "place", "y"), *lines])


@pytest.mark.parametrize(("rows", "separator"), [(6, ","), (2000, ";")])
@pytest.mark.parametrize(("page", "places"), [(page, each) for page in PLACES for each in PLACES[page]])
def test_a_code_page_is_read_right_and_named(tmp_path, page, places, rows, separator):
    places = [*places.split(","), "Paris"]
    (tmp_path / "t.csv").write_bytes(table_of(places, rows, separator).encode(page))
    table = read_table(tmp_path / "t.csv", ["y"], Reading())
    assert set(table.rows["place"]) == set(places)
    assert len(table.notes) == 1 and "read.encoding" in table.notes[0]
    assert page != "cp1252" or "guessed as cp1252" in table.notes[0]


@pytest.mark.parametrize("place", ["Paris", "Malmö"])
@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp850"])
def test_unicode_and_a_given_encoding_are_no_guess(tmp_path, saved, place):
    (tmp_path / "t.csv").write_bytes(table_of([place], 9).encode(saved))
    table = read_table(tmp_path / "t.csv", ["y"], Reading(encoding=None if "utf" in saved else saved))
    assert set(table.rows["place"]) == {place} and table.notes == ()


@pytest.mark.parametrize("saved", ["utf-8", "cp1252"])
@pytest.mark.parametrize("block", range(24, 48))
def test_a_block_may_end_anywhere(tmp_path, monkeypatch, saved, block):
    monkeypatch.setattr(encoding, "BLOCK", block)
    (tmp_path / "t.csv").write_bytes(table_of(["Rome", "Crème"], 600).encode(saved))
    assert set(read_table(tmp_path / "t.csv", ["y"], Reading()).rows["place"]) == {"Rome", "Crème"}


@pytest.mark.parametrize("given", ["utf-8", "cp1252"])
def test_a_wrong_setting_is_named(tmp_path, given):
    (tmp_path / "t.csv").write_bytes(b"x,y\n\x81,1\n")
    with pytest.raises(InputError, match=r"read\.encoding"):
        read_table(tmp_path / "t.csv", ["y"], Reading(encoding=given))
