import pytest

import cutline
from tests.kit import children, customers


@pytest.mark.slow
def test_tuning_moves_the_decision_and_not_the_ranking(module_store):
    result = cutline.study()
    sizes = result.sizes
    assert len(sizes) == len(children(module_store, result.run_id)) == 20 and sizes["trees"].between(50, 299).all()
    for metric in ("roc_auc", "average_precision"):
        assert sizes[metric].tolist() == pytest.approx(sizes[f"{metric}_at_half"].tolist(), abs=1e-6)
    assert (sizes["fbeta"] > sizes["fbeta_at_half"] + 0.05).all()
    assert sum(each.path.endswith(".png") for each in module_store.list_artifacts(result.run_id)) == 3


@pytest.mark.plots
def test_on_a_users_table(module_store):
    assert cutline.study(customers(500), "churn").metrics["roc_auc"] > 0.75
    with pytest.raises(cutline.InputError, match="both data and target"):
        cutline.study(target="churn")


def test_a_settings_file_names_the_table(module_store, tmp_path):
    customers(300).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "s.yaml").write_text("data: t.csv\ntarget: churn\nsplit: {folds: 2}")
    result = cutline.study(config=tmp_path / "s.yaml")
    assert module_store.get_run(result.run_id).data.params["settings.target"] == "churn"
