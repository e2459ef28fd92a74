import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from medpodium.models.answers import load_chances
from medpodium.models.inference import Inference
from support.training import CLASSES, blocks

CNN = {"baseline": "small_cnn", "width": 4, "epochs": 2}


@pytest.fixture
def bench(tmp_path):
    bench = blocks(tmp_path, CLASSES)
    bench.train(**CNN)
    return bench


def chances(folder):
    return pd.read_csv(folder / "predictions.csv", index_col="case")["probability"]


def test_masks_come_back_on_the_source_grid_with_the_tasks_labels(tmp_path):
    keys = {"baseline": "small_unet", "width": 8, "batch_size": 4}
    bench = blocks(tmp_path)
    bench.train(**keys, epochs=12, learning_rate=0.02)
    folder = bench.predict(**keys)
    assert sorted(path.stem for path in folder.glob("*.png")) == ["c16", "c17", "c18", "c19"]
    for path in folder.glob("*.png"):
        truth = np.asarray(Image.open(tmp_path / f"mask_{path.name}"))
        assert (np.asarray(Image.open(path)) == truth).mean() > 0.9
        bright = load_chances(folder, path.stem).on_source(2)
        assert bright[truth == 7].mean() > 0.5 > bright[truth != 7].mean()
    assert len(list(folder.with_name("kept_answers").rglob("*"))) == 4


def test_only_a_case_whose_image_or_network_changed_is_run_again(bench, capsys):
    def rerun(**keys):
        capsys.readouterr()
        answers = chances(bench.predict(**CNN, **keys))
        return int(capsys.readouterr().out.split()[2]), answers

    count, first = rerun()
    assert count == 4
    bench.cases.loc[19, "truth"] = "1"
    assert rerun(ranked=False)[0] == 0
    Image.new("L", (36, 20), 99).save(bench.folder / "c19.png")
    bench.cases.loc[19, "image_digest"] = "new"
    bench.prepare()
    count, second = rerun()
    assert count == 1
    assert list(first == second) == [True, True, True, False]
    count, rough = rerun(precision="bfloat16")
    assert count == 4
    assert 0 < (rough - second).abs().max() < 0.02
    bench.train(**CNN, seeds=1)
    assert rerun(precision="bfloat16")[0] == 4
    assert len(list((bench.folder / "a/kept_answers").iterdir())) == 4


def test_an_answer_that_a_crash_left_short_is_given_again(bench, capsys):
    before = chances(bench.predict(**CNN))
    kept = next((bench.folder / "a/kept_answers").iterdir())
    kept.write_bytes(kept.read_bytes()[:50])
    assert chances(bench.predict(**CNN)).equals(before)
    assert "1 of 4 cases are to be run" in capsys.readouterr().out


def test_a_case_with_no_readable_image_fails_alone(bench):
    before = chances(bench.predict(**CNN))
    (bench.folder / "c17.png").write_text("no picture")
    bench.cases.loc[[17, 18], "image_digest"] = ["broken", ""]
    bench.prepare().train("b", **CNN)
    folder = bench.predict("b", **CNN)
    failures = pd.read_csv(folder / "failures.csv")[["case", "status"]]
    assert failures.to_numpy().tolist() == [["c17", "unreadable"], ["c18", "missing"]]
    assert chances(folder).to_dict() == before[["c16", "c19"]].to_dict()
    assert list(pd.read_csv(folder / "times.csv")["case"]) == ["c16", "c19"]


def test_an_output_that_is_not_finite_is_a_failure_and_no_empty_mask(tmp_path, monkeypatch):
    bench, keys = blocks(tmp_path), CNN | {"baseline": "small_unet", "epochs": 1}
    bench.train(**keys)
    outputs = iter(torch.full((3, 24, 24), value) for value in (0, np.nan, 1, np.inf))
    monkeypatch.setattr(Inference, "logits", lambda *_: next(outputs).float())
    folder = bench.predict(**keys)
    assert sorted(path.stem for path in folder.glob("*.png")) == ["c16", "c18"]
    assert list(pd.read_csv(folder / "failures.csv")["case"]) == ["c17", "c19"]


def test_mirrored_passes_are_turned_back_before_they_are_averaged():
    case, ramp = torch.tensor([[[1.0, 2], [3, 4]]]), torch.tensor([[0.0, 10], [20, 30]])
    both_ways, sideways = Inference(mirrors=[-2, -1]), Inference(mirrors=[-1])
    assert both_ways.logits(lambda x: x + ramp, case).equal(case + 15)
    assert sideways.logits(lambda x: x[:, 0, 0], case).tolist() == [1.5, 1.5]
