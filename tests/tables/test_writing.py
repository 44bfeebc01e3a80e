import csv

import pandas as pd
import pytest

from cutline.tables.writing import write_table


def test_text_is_no_formula_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"=name": ["=1+1", "@sum", "-2+3", "-4.5", "plain"], "n": [-1.5, 2, 3, 4, 5]})
    write_table([table], tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'@sum", "'-2+3", "-4.5", "plain"]
    assert rows[1][1] == "-1.5"


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_failure_leaves_the_old_file_and_no_half_one(tmp_path, name):
    def chunks():
        yield pd.DataFrame({"x": [1]})
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(chunks(), tmp_path / name)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
