"""The MLflow UI and the report, in Chromium."""

import json
import re
from urllib.parse import quote

import mlflow
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

import cutline
from tests.kit import CUTLINE, children, customers, run, wait_until
from tests.servers import background, free_port

pytestmark = pytest.mark.slow
MARKUP = '<img src=x onerror="document.title=1"> *a* {{ 7 * 7 }} $\\bad$'


@pytest.fixture(scope="module")
def trained(module_store):
    table = customers(3000)
    table = table.assign(churn=table["churn"].replace("yes", "</script><b>yes")).rename(columns={"usage": MARKUP})
    table["<i>constant"] = 1
    return cutline.train(table, "churn", trials=8, objective={"kind": "cost", "fp": 10, "fn": 40})


@pytest.fixture(scope="module")
def visit(trained, browser):
    port = free_port()

    def visit(link, awaited):
        browser.get("about:blank")
        browser.get(link.replace(":5000", f":{port}"))
        return wait_until(lambda: awaited in (text := browser.find_element(By.TAG_NAME, "body").text) and text)

    with background(*CUTLINE, "ui", "--port", port, ready=f"http://127.0.0.1:{port}/health"):
        assert "is taken" in run(*CUTLINE, "ui", "--port", port).stderr
        yield visit


def test_the_ranked_list(visit, trained):
    ranked = trained.leaderboard.query("state in ('complete', 'winner')")
    text = visit(trained.links["Ranked trials"], "(winner)")
    assert [int(number) for number in re.findall(r"[a-z] #(\d+)", text)] == ranked["trial"].tolist()


def test_three_trials_side_by_side(visit, browser, trained, module_store):
    runs = [each.info.run_id for each in children(module_store, trained.run_id)[:3]]
    visit(
        f"http://127.0.0.1:5000/#/compare-runs?runs={quote(json.dumps(runs))}&experiments={quote(json.dumps(['0']))}",
        "Artifacts",
    )
    browser.find_element(By.CSS_SELECTOR, "[aria-label=Close]").click()  # MLflow's side panel hides the files
    wait_until(
        lambda: [each for each in browser.find_elements(By.XPATH, "//*[text()='pr_curve.png']") if each.is_displayed()]
    )[0].click()
    script = "return new Set([...document.images].filter(each => each.naturalWidth == 600).map(each => each.src)).size"
    assert wait_until(lambda: browser.execute_script(script) == 3)


def test_the_version_page(visit, trained):
    text = visit(trained.links["Model version"], "Of 100 rows flagged")
    assert "challenger" in text and "'<i>constant'" in text and "'</script><b>yes'" in text
    assert wait_until(lambda: repr(trained.threshold) in visit(trained.links["Model version"], "cutline.format"))


def test_the_report_opens_in_the_ui(visit, browser, trained):
    visit(trained.links["Report"], "report.html")
    browser.switch_to.frame(wait_until(lambda: browser.find_elements(By.TAG_NAME, "iframe"))[0])
    assert wait_until(lambda: browser.find_elements(By.ID, "flagged") and browser.find_element(By.ID, "flagged").text)
    browser.switch_to.default_content()


def test_the_report_alone(browser, trained, tmp_path):
    browser.get(
        "file://" + mlflow.artifacts.download_artifacts(f"runs:/{trained.run_id}/report.html", dst_path=tmp_path)
    )
    text, figures = browser.find_element(By.TAG_NAME, "body").text, trained.metrics
    assert MARKUP in text and "</script><b>yes" in text and browser.title == "churn: the decision"
    assert browser.execute_script(
        "return [...document.images].every(each => each.naturalWidth && each.src.startsWith('data:'))"
    )
    assert not browser.execute_script("return performance.getEntriesByType('resource')")
    cards = [float(each.text.replace(",", "")) for each in browser.find_elements(By.CSS_SELECTOR, "#decision b")]
    counts = [figures["test_tp"] + figures["test_fp"], figures["test_tp"], figures["test_fp"], figures["test_fn"]]
    assert cards == pytest.approx(
        [*(1000 * each / 600 for each in counts), 1000 * figures["test_savings_vs_nobody"]], abs=0.51
    )

    def flagged():
        return float(browser.find_element(By.ID, "flagged").text.replace(",", ""))

    assert flagged() == pytest.approx(1000 * figures["validation_flag_rate"], abs=0.51)
    for key, expected in ((Keys.HOME, 1000), (Keys.END, 0)):
        browser.find_element(By.ID, "cut").send_keys(key)
        assert flagged() == expected
