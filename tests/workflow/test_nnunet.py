"""An nnU-Net data set as it lies, from a definition of two lines to the leaderboard."""

import pytest
from safetensors.numpy import load_file

from support import nnunet
from support.workflow import Project

pytestmark = pytest.mark.workflow


def test_a_trainer_and_our_baseline_share_the_folds(tmp_path):
    data, trainer = nnunet.draw_dataset(tmp_path), nnunet.draw_trainer(tmp_path)
    (tmp_path / "drawn.yaml").write_text("title: Drawn\nlayout: nnunet\n")
    methods = {
        "nnunet": {"predictions": str(trainer), "trained_on": "other_folds"},
        "small": {"baseline": "small_unet", "epochs": 2},
    }
    benchmark = {"definition": "drawn.yaml", "data": str(data), "input_size": 16}
    tasks = {"segmentation": {"methods": methods}}
    project = Project(tmp_path).configure({"drawn": benchmark | {"tasks": tasks}}, resamples=100)
    project.run()

    board = project.table("drawn/segmentation/leaderboard.csv").set_index("method")
    assert board["dice"]["nnunet"] == pytest.approx((12 / 14 + 1) / 2, abs=1e-4)
    assert list(board["missing"]) == [0, 0]
    assert project.table("drawn/segmentation/problems.csv").empty
    assert list(project.table("drawn/cases.csv")["fold"]) == [0] * 4 + [1] * 4
    folds = sorted(project.results.glob("work/drawn/tasks/*/methods/small/fold*.safetensors"))
    assert len(folds) == 2
    assert min(each.shape[1] for each in load_file(folds[0]).values() if each.ndim == 5) == 2
