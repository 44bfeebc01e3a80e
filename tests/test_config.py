import pytest

from cutline import InputError
from cutline.config import given, resolve
from cutline.locations import CONF


def settings(tmp_path, text, **overrides):
    (tmp_path / "s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return resolve(given(tmp_path / "s.yaml", overrides))


@pytest.mark.parametrize("kind", ["fbeta", "cost", "precision_floor", "recall_floor", "alert_budget"])
def test_each_objective_has_an_example(kind):
    assert resolve(given(CONF / f"{kind}.yaml", {})).objective.kind == kind


@pytest.mark.parametrize("label", ["no", "01234", "1.0", "on"])
def test_a_label_stays_as_typed(tmp_path, label):
    assert settings(tmp_path, f"positive: {label}").positive == label


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_editors_save_it(tmp_path, encoding):
    found = settings(tmp_path, "# Kündigungen für März\r\ntarget: Kündigung\r\nbeta: 1e-1\r\n".encode(encoding))
    assert (found.target, found.objective.beta) == ("Kündigung", 0.1)


def test_an_override_of_the_kind_drops_the_old_kinds_keys(tmp_path):
    found = settings(tmp_path, "objective: {kind: precision_floor, floor: 0.9}", **{"objective.kind": "fbeta"})
    assert found.objective.kind == "fbeta"


def test_a_section_can_be_merged_into_another(tmp_path):
    text = "families: {logistic: {fixed: &shared {max_iter: 50, tol: 1}}, kernel: {fixed: {<<: *shared, tol: 2}}}"
    assert settings(tmp_path, text).families["kernel"].fixed == {"max_iter": 50, "tol": 2, "waves": 300}


def test_paths_are_relative_to_the_file(tmp_path):
    assert settings(tmp_path, "data: t.csv").data == str(tmp_path / "t.csv")


@pytest.mark.parametrize(("target", "name"), [("Is Fraud?", "is_fraud"), ("ग्राहक छोड़ा", "ग्राहक_छोड़ा"), ("?", "model")])
def test_the_models_name_keeps_the_targets_letters(target, name):
    assert resolve({"target": target}).model_name == resolve({"model": name}).model_name == name


def test_fixing_a_parameter_takes_it_out_of_the_search():
    family = resolve(given(None, {"families.xgboost.fixed.max_depth": "3"})).families["xgboost"]
    assert family.fixed["max_depth"] == 3 and "max_depth" not in family.space


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trails: 5", "no setting 'trails'. Did you mean 'trials'"),
        ("search: {job: 1}", "Did you mean 'search.jobs'"),
        ("trials: many", "trials is 'many'"),
        ("beta: 0", "objective.beta"),
        ("objective: {floor: 0.9}", "Set objective.kind"),
        ("objective: {kind: precision_floor}", "objective.floor is needed"),
        ("objective: {kind: precision_floor, floor: 90}", "less than 1"),
        ("objective: {kind: cost, fp: 1}", "must cost more"),
        ("objective: cost", "objective.kind=cost"),
        ("search: {families: xgbost}", "Did you mean 'xgboost'"),
        ("seed: 1\nseed: 2", "set twice"),
        ("a: [", "not valid YAML"),
        ("- a", "key: value"),
    ],
)
def test_wrong_settings_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        settings(tmp_path, text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("label", ["España", "Crème", "Malmö", "plain"])
def test_a_file_is_decoded_as_a_table_is(tmp_path, label, encoding):
    (tmp_path / "own.yaml").write_text(f"target: land\npositive: {label}\n", encoding)
    assert given(tmp_path / "own.yaml", {})["positive"] == label
