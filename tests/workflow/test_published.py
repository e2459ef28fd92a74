"""Tables of predictions with the published confusion matrices give the published results."""

import numpy as np
import pandas as pd
import pytest

from support.workflow import Project

pytestmark = pytest.mark.workflow

HRDC_FOLDERS = {
    "hypertension": ("1-Hypertensive Classification", "Hypertensive"),
    "retinopathy": ("2-Hypertensive Retinopathy Classification", "Hypertensive Retinopathy"),
}


def predictions_with(row, truth):
    """Labels for the cases of `truth` that have the row's confusion matrix."""
    assert (truth.sum(), len(truth)) == (row.tp + row.fn, row.tp + row.fn + row.fp + row.tn)
    called = [*truth.index[truth == 1][: row.tp], *truth.index[truth == 0][: row.fp]]
    return pd.DataFrame({"case": truth.index, "label": truth.index.isin(called).astype(int)})


def test_erdes_table_on_the_official_test_list(samples, tmp_path):
    published = pd.read_csv(samples / "published/erdes.csv").query("task == 'non_rd_vs_rd'")
    truth = pd.read_csv(samples / "erdes/splits/non_rd_vs_rd/test.csv", index_col="path")["label"]
    for row in published.itertuples():
        table = predictions_with(row, truth).sample(frac=1, random_state=0)
        table["probability"] = 0.2 + 0.3 * table.pop("label")  # 0.5 itself is positive
        table.to_csv(tmp_path / f"{row.model}.csv", index=False)
    methods = {model: {"predictions": f"{model}.csv"} for model in published["model"]}
    erdes = {"data": str(samples / "erdes"), "tasks": {"non_rd_vs_rd": {"methods": methods}}}
    project = Project(tmp_path).configure({"erdes": erdes})
    project.run()

    board = project.table("erdes/non_rd_vs_rd/leaderboard.csv").set_index("method")
    published = published.set_index("model").sort_values("f1", ascending=False)
    assert list(board.index) == list(published.index)
    assert list(board["rank"]) == list(range(1, 9))
    # The paper cuts its figures at three decimals, after single precision has lowered some.
    metrics = ["accuracy", "precision", "sensitivity", "specificity", "f1"]
    above = (board[metrics] - published[metrics]).to_numpy()
    assert above.min() > -1e-9
    assert above.max() < 0.001 + 1e-9
    assert board["comparable"].all()
    assert set(board["positive_class"]) == {"rd"}
    checks = set(project.table("erdes/audit.csv")["check"])
    assert "content_not_checked" in checks
    assert not checks & {"count", "missing_file"}


def test_hrdc_scores_and_order(samples, tmp_path):
    published = pd.read_csv(samples / "published/hrdc.csv")
    tasks = {}
    for task, rows in published.groupby("task"):
        folder, column = HRDC_FOLDERS[task]
        positives = rows["tp"].iloc[0] + rows["fn"].iloc[0]
        names = [f"{number * 10 + 10_000 * len(tasks):08x}.png" for number in range(288)]
        truth = pd.Series((np.arange(288) < positives).astype(int), names, name=column)
        labels = tmp_path / "hrdc" / folder / "2-Groundtruths"
        labels.mkdir(parents=True)
        truth.to_csv(
            labels / f"HRDC {column} Classification Training Labels.csv", index_label="Image"
        )
        tasks[task] = {"methods": {}}
        for row in rows.itertuples():
            predictions_with(row, truth).to_csv(tmp_path / f"{task}_{row.method}.csv", index=False)
            tasks[task]["methods"][row.method] = {
                "predictions": f"{task}_{row.method}.csv",
                "trained_on": "other_data",
                "ranked": row.method != "ensemble",
            }
    project = Project(tmp_path).configure({"hrdc": {"data": "hrdc", "tasks": tasks}})
    project.run()

    metrics = ["score", "kappa", "f1", "specificity"]
    for task, rows in published.groupby("task"):
        board = project.table(f"hrdc/{task}/leaderboard.csv")
        assert list(board["method"]) == list(rows["method"])
        assert list(board["rank"].fillna(0)) == [1, 2, 3, 0]
        np.testing.assert_allclose(board[metrics], rows[metrics], rtol=0, atol=5.01e-5)
