"""The demo's report, and that of a small challenge."""

import re
import zipfile

import pytest

from support.browser import assert_sound, chromium, visit
from support.workflow import Project

pytestmark = pytest.mark.workflow


def test_the_public_files_name_no_case_and_say_that_the_data_is_made_up(demo):
    cases = [demo.table(f"{name}/cases.csv") for name in ("erdes", "qata", "hrdc", "feta")]
    ids = {name for table in cases for name in (*table["case"], *table["group"])}
    for path in (demo.results / "report").rglob("*.*"):
        if not path.name.startswith("."):
            text = path.read_text()
            assert "Made-up data" in text, path
            named = ids & set(re.findall(r"[\w-]+", re.sub(r"\d\.\d+", "", text)))
            assert bool(named) == (path.name == "cases.html"), (path, named)


def test_the_page_shows_each_leaderboard_and_the_planted_leak(demo):
    with chromium() as browser:
        visit(browser, demo.results / "report/index.html")
        answers = [each.text for each in browser.find_elements("css selector", ".answer")]
        assert len(answers) == 11
        assert "1 near-duplicate image" in answers[0]
        for path in demo.results.glob("*/*/leaderboard.csv"):
            key = path.parent.relative_to(demo.results)
            cells = browser.find_elements("css selector", f'[id="/{key}"] .leaderboard tbody th')
            methods = [cell.text.splitlines()[0] for cell in cells]
            assert methods == list(demo.table(path)["method"])
        for page in ("index", "cases"):
            assert_sound(browser, demo.results / f"report/{page}.html")
            assert (demo.results / f"report/{page}.html").stat().st_size < 3e6


def test_snakemake_s_own_report_has_captions_and_no_private_page(demo, tmp_path):
    demo.run("--report", tmp_path / "report.zip")
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        names = [name.rpartition("/")[2] for name in archive.namelist()]
        page = archive.read("report/report.html").decode()
    assert names.count("blobs.svg") == names.count("leaderboard.csv") == 11
    assert "index.html" in names
    assert "cases.html" not in names
    for caption in ("share of bootstrap resamples", "mean rank over", "data is made up."):
        assert caption in page


def test_a_challenge_with_runs_a_leak_and_a_broken_team(tmp_path):
    files = {
        "own.yaml": "{title: Own, cases: cases.csv, modality: photo, tasks: {t: "
        "{kind: classification, truth: grade, classes: [a, b], rank_by: accuracy}}}",
        "cases.csv": "case,image,grade,group,split\nk1,1.png,a,P,train\n"
        "k2,2.png,a,P,test\nk3,3.png,b,Q,test\nk4,4.png,b,R,test\n",
        "one.csv": "case,label\nk2,a\nk3,b\nk4,b\n",
        "two.csv": "case,label\nk2,a\nk3,a\n",
        "teams/{x}; =1.csv": "no table",
    }
    (tmp_path / "teams").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def run(**task):
        task["methods"] = {"twice": {"predictions": ["one.csv", "two.csv"]}}
        project = Project(tmp_path).configure(
            {"own": {"definition": "own.yaml", "tasks": {"t": task}}}
        )
        project.run()
        return project

    project = run(submissions="teams")
    board = project.table("own/t/leaderboard.csv").set_index("method")
    assert board["status"].to_dict() == {"twice": "scored", "{x}; =1": "failed"}
    assert board.loc["twice", ["runs", "accuracy"]].tolist() == pytest.approx([2, 2 / 3])
    assert project.table("own/t/analysis/without_leaks.csv")["accuracy"][0] == 0.5
    assert project.table("own/t/scores.csv")["run"].nunique() == 2
    [sent] = (project.results / "own/teams").glob("*.txt")
    assert "has no column 'case'" in sent.read_text()
    assert tmp_path.name not in sent.read_text()
    run()
    assert not sent.exists()
