import hashlib
import io
import json
from email.message import Message
from urllib.response import addinfourl

import pytest
from sklearn.datasets import _openml

from cutline import InputError
from cutline.settings import Reading
from cutline.tables import packing
from cutline.tables.reading import read_table


def read(tmp_path, text):
    (tmp_path / "t.arff").write_text(text)
    return read_table(tmp_path / "t.arff", ["y"], Reading()).rows


@pytest.mark.parametrize(
    "declared",
    [
        "@attribute 'a b' {'b, c',d}",
        "@attribute 'a b' { 'b, c' , 'd' }",
        '@ATTRIBUTE\t"a b"\t{"b, c", d} % a {comment}',
        " @attribute 'a b'{'b, c',d}",
        "@attribute 'a b' string",
    ],
)
def test_ways_to_declare_a_value_with_a_comma(tmp_path, declared):
    table = read(tmp_path, f"@relation\tmy table\n{declared}\n@attribute y integer [0,9]\n@data\n'b, c',1\nd ,2.5\n")
    assert table.to_dict("list") == {"a b": ["b, c", "d"], "y": [1, 2.5]}


def test_sparse_rows_are_read_within_the_limit(tmp_path, monkeypatch):
    head = "@relation r\n" + "".join(f"@attribute x{each} real\n" for each in range(200)) + "@data\n"
    assert read(tmp_path, head + "{1 2.5}\n").iloc[0, :3].tolist() == [0, 2.5, 0]
    monkeypatch.setattr(packing, "MAX_UNPACKED", 1 << 20)
    with pytest.raises(InputError, match="unpacks to over"):
        read(tmp_path, head + "{}\n" * 10_000)


@pytest.fixture
def openml(tmp_path, monkeypatch):
    """scikit-learn's own client, answered from memory."""

    def serve(kind, declared, rows):
        arff = f"@relation r\n@attribute x {declared}\n@attribute y {{a,b}}\n@data\n{rows}".encode()
        flags = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "1"}
        features = [
            {"index": "0", "name": "x", "data_type": kind, "is_target": "false"} | flags,
            {"index": "1", "name": "y", "data_type": "nominal", "is_target": "true"} | flags,
        ]
        about = {"status": "active", "format": "ARFF", "description": "", "url": "https://example.invalid/t.arff"}
        answers = {
            "data/7": {"data_set_description": about | {"md5_checksum": hashlib.md5(arff).hexdigest()}},
            "features/7": {"data_features": {"feature": features}},
            "qualities/7": {"data_qualities": {"quality": []}},
        }

        def answer(request):
            found = answers.get("/".join(request.full_url.split("/")[-2:]))
            return addinfourl(io.BytesIO(json.dumps(found).encode() if found else arff), Message(), request.full_url)

        monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
        monkeypatch.setattr(_openml, "urlopen", answer)
        return read_table("openml:7", ["y"], Reading()).rows

    return serve


@pytest.mark.parametrize(("kind", "declared"), [("nominal", "{d,'b, c','5%'}"), ("string", "string")])
def test_openml_with_gaps_in_its_target_and_commas_in_its_values(openml, kind, declared):
    table = openml(kind, declared, "d,a\n'b, c',?\n\"b, c\",b\n'5%',a\n")
    assert table["x"].tolist() == ["d", "b, c", "b, c", "5%"] and table["y"].isna().tolist() == [0, 1, 0, 0]


@pytest.mark.filterwarnings("ignore:Invalid cache")
def test_openml_with_dates(openml):
    assert openml("date", "date yyyy-MM-dd", "2024-01-02,a\n2024-03-04,b\n")["x"].iloc[1] == "2024-03-04"
