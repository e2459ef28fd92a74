"""Real X-rays and fundus photographs, through preprocessing, training and inference."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.workflow import Project

pytestmark = pytest.mark.workflow


@pytest.fixture(scope="module")
def project(samples, tmp_path_factory):
    segmentation = {
        "network": {"baseline": "small_unet", "size": 64, "width": 8, "epochs": 4},
        "nothing": {"baseline": "majority"},
        "everything": {"baseline": "constant", "label": 1},
    }
    retinopathy = {
        "network": {"baseline": "small_cnn", "size": 64, "width": 8, "epochs": 10},
        "majority": {"baseline": "majority"},
    }
    qata = {"split": "v2", "tasks": {"segmentation": {"methods": segmentation}}}
    hrdc = {"folds": 3, "tasks": {"retinopathy": {"methods": retinopathy}}}
    project = Project(tmp_path_factory.mktemp("real")).configure(
        {
            "qata": {"data": str(samples / "qata"), **qata},
            "hrdc": {"data": str(samples / "hrdc"), **hrdc},
        }
    )
    project.run()
    return project


def test_the_qata_network_is_well_ahead_of_the_constant_answers(project):
    board = project.table("qata/segmentation/leaderboard.csv").set_index("method")
    assert list(board.index) == ["network", "everything", "nothing"]
    assert not board["missing"].any()
    assert board.at["network", "f1_low"] > board.at["everything", "f1_high"] + 0.35
    assert board.at["network", "dice"] > 0.55


def test_qata_pools_f1_and_averages_dice(project, samples):
    folder = samples / "qata/QaTa-COV19/QaTa-COV19-v2/Test Set/Ground-truths"
    infected = np.array([(np.asarray(Image.open(path)) > 127).mean() for path in folder.iterdir()])
    board = project.table("qata/segmentation/leaderboard.csv").set_index("method")
    share = infected.mean()
    everything = {
        "f1": 2 * share / (1 + share),
        "f2": 5 * share / (1 + 4 * share),
        "dice": (2 * infected / (1 + infected)).mean(),
        "precision": share,
        "accuracy": share,
        "sensitivity": 1,
        "specificity": 0,
    }
    assert board.loc["everything", list(everything)].to_dict() == pytest.approx(everything)
    assert board.at["nothing", "accuracy"] == pytest.approx(1 - share)


def test_no_qata_test_patient_or_picture_reaches_training(project):
    cases = project.table("qata/cases.csv")
    seen = project.table("work/qata/tasks/segmentation/methods/network/fold0.csv")
    test = cases[cases["split"] == "test"]
    assert len(test) == 502
    assert test["used"].all()
    assert len(seen) > 1400
    assert not set(seen["case"].str.extract(r"(sub-S\d+)")[0]) & set(test["case"].str[:10])
    assert "covid_4134" not in set(seen["case"])  # a copy of a test image under another name


def test_hrdc_is_scored_once_and_out_of_fold(project, samples):
    labels = next((samples / "hrdc").rglob("*.csv"))
    truth = pd.read_csv(labels, index_col=0).iloc[:, 0].rename(lambda name: name[:-4])
    scores = project.table("hrdc/retinopathy/scores.csv").query("method == 'network'")
    values = scores.pivot(index="case", columns="metric", values="value")
    assert values["truth"].to_dict() == truth.to_dict()
    assert values["probability"].between(0, 1).all()
    assert values["probability"].nunique() == 60
    cases = project.table("hrdc/cases.csv")
    for fold in range(3):
        seen = project.table(f"work/hrdc/tasks/retinopathy/methods/network/fold{fold}.csv")
        assert set(seen["case"]) == set(cases["case"][cases["fold"] != fold])
    board = project.table("hrdc/retinopathy/leaderboard.csv")
    assert set(board["method"]) == {"network", "majority"}
    assert not board["missing"].any()


def test_released_images_come_through_preprocessing_about_whole(project):
    fundus = project.table("hrdc/preprocessing.csv")
    assert len(fundus) == 60
    assert set(fundus["status"]) == {"ok"}
    assert ((fundus["x1"] - fundus["x0"]) * (fundus["y1"] - fundus["y0"])).median() == 800**2
    xrays = project.table("qata/preprocessing.csv")[["status", "x0", "y0", "x1", "y1"]]
    assert xrays.drop_duplicates().to_numpy().tolist() == [["ok", 0, 0, 224, 224]]
