"""An nnU-Net data set, from its definition to its audit, its model inputs and its scores."""

import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from medpodium.audit.stage import Splitting, audit
from medpodium.config.methods import Trivial
from medpodium.config.resolve import load_config
from medpodium.data.inventory import Source, take_inventory
from medpodium.data.table import channel_files, scored_cases, training_cases
from medpodium.io.errors import InputError
from medpodium.io.grids import Grid
from medpodium.io.masks import read_mask
from medpodium.io.tables import load_table
from medpodium.io.volumes import write_volume
from medpodium.models.trivial import predict_trivially
from medpodium.preprocess.prepared import load_prepared
from medpodium.preprocess.stage import prepare_cases
from medpodium.score.folders import score_folders
from medpodium.score.stage import Submission, describe_truth, score_method
from medpodium.workflow.plan import plan_run
from support import nnunet
from support.auditing import said
from support.nnunet import CASES, DESCRIPTION, GRID, SPLITS, write_json
from support.workflow import Project

NOTHING = pd.DataFrame(columns=["image_digest", "other_digest", "fault"], dtype=str)


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    root = tmp_path_factory.mktemp("nnunet")
    nnunet.draw_dataset(root)
    return root, nnunet.draw_trainer(root).relative_to(root)


@pytest.fixture
def data(drawn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("nnUNet_preprocessed", raising=False)
    for part in ("nnUNet_raw", "nnUNet_preprocessed"):
        shutil.copytree(drawn[0] / part, tmp_path / part)
    return tmp_path / "nnUNet_raw" / nnunet.NAME


@pytest.fixture
def trainer(drawn, tmp_path):
    return shutil.copytree(drawn[0] / drawn[1], tmp_path / "trainer")


def planned(data, run=(), **keys):
    home = data.parents[1]
    (home / "own.yaml").write_text(yaml.safe_dump({"title": "Drawn", "layout": "nnunet", **keys}))
    tasks = {"segmentation": {"methods": {"m": {"baseline": "majority"}}}}
    entry = {"definition": "own.yaml", "data": str(data), "tasks": tasks, **dict(run)}
    Project(home).configure({"own": entry})
    return plan_run(load_config([home / "my.yaml"], home))["own"]


def audited(plan):
    paths = plan.data.paths
    source = Source.model_validate(plan.data.source())
    inventory = take_inventory(paths["data"], source, paths.get("test"))
    return audit(inventory, NOTHING, NOTHING, Splitting.model_validate(plan.splitting()))


def prepared(plan, data):
    index = data.parents[1] / "inputs" / "index.csv"
    crops = prepare_cases(audited(plan)[0], data, index, code="", cores=1, **plan.model_input())
    return crops, load_prepared(index.parent / load_table(index)["input"][0]).values


def test_two_lines_give_the_task_and_the_folds(data):
    plan = planned(data, tasks={"segmentation": {"metrics": ["dice"]}})
    task, (cases, findings) = plan.task("segmentation"), audited(plan)
    assert (task.labels, task.ignore_label) == ({1: "whole", 2: "core"}, 3)
    assert (task.regions, task.metrics) == ({"whole": [1, 2], "core": [2]}, ["dice"])
    assert (plan.folds, list(cases["fold"])) == (2, list("00001111"))
    assert findings.empty
    assert str(data.parents[1]) not in str([plan.description(), plan.data.source()])


def test_edits_to_any_file_are_noticed(data):
    def seen():
        plan = planned(data)
        return str([plan.data.digest, plan.scoring("segmentation"), plan.model_input()])

    states = {seen()}
    write_volume(data / "imagesTr" / f"{CASES[0]}_0001.nii.gz", nnunet.truth(), GRID)
    states.add(seen())
    write_json(data / "dataset.json", DESCRIPTION | {"channel_names": {"0": "T2", "1": "T1"}})
    states.add(seen())
    write_json(data / "splits_final.json", SPLITS[::-1])
    assert len(states | {seen()}) == 4


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("splits_final.json", [SPLITS[0], SPLITS[0]], "folds 0 and 1 both validate on 'p0_scan0'"),
        ("splits_final.json", [{"train": CASES, "val": CASES}], "both trains and validates"),
        ("splits_final.json", SPLITS[0], "should be a list of folds"),
        ("dataset.json", {"modality": {"0": "CT"}}, "has no 'file_ending'"),
        ("dataset.json", DESCRIPTION | {"labels": {"0": "background"}}, "not in nnU-Net v2's"),
        ("dataset.json", DESCRIPTION | {"regions_class_order": [1]}, "has 2 regions, and 1"),
        ("dataset.json", DESCRIPTION | {"channel_names": {"0": "T2"}}, "_0001.nii.gz: should end"),
    ],
)
def test_a_fault_is_named(data, name, content, words):
    write_json(data / name, content)
    with pytest.raises(InputError, match=words):
        audited(planned(data))


def test_the_number_of_folds_cannot_be_changed_and_an_archive_is_refused(data):
    with pytest.raises(InputError, match=r"splits_final\.json gives them"):
        planned(data, {"folds": 3})
    (data.parent / "a.zip").touch()
    with pytest.raises(InputError, match="Unpack an archive first"):
        planned(data.parent / "a.zip")


def test_relatives_across_folds_are_reported_and_never_learnt_from(data):
    for number in range(2):
        shutil.copy(*(data / "imagesTr" / f"{CASES[n]}_000{number}.nii.gz" for n in (0, 7)))
    cases, findings = audited(planned(data))
    assert said(findings, "across_folds") == [
        ("error", CASES[0], CASES[7]),
        ("error", CASES[7], CASES[0]),
    ]
    assert list(training_cases(cases, 0)["case"]) == CASES[4:7]
    assert list(training_cases(cases, 1)["case"]) == CASES[1:4]

    cases, findings = audited(planned(data, patient_pattern=r"(p\d+)_"))
    assert len(said(findings, "across_folds")) == 4
    assert list(training_cases(cases, 0)["case"]) == CASES[4:6]
    assert list(scored_cases(cases, 0)["case"]) == CASES[:4]


def test_one_split_that_leaves_cases_out(data):
    split = {"train": CASES[2:5], "val": [*CASES[:2], "lost"]}
    write_json(data.parents[1] / "mine.json", [split])
    cases, findings = audited(planned(data, folds_file="mine.json"))
    cases = cases[cases["used"]]
    assert list(scored_cases(cases)["case"]) == CASES[:2]
    assert list(training_cases(cases, 0)["case"]) == CASES[2:5]
    assert [case for _, case, _ in said(findings, "no_fold")] == CASES[2:]
    assert {case for _, case, _ in said(findings, "missing_file")} == {"lost"}


def test_labelled_test_images_are_the_test_set(data, trainer):
    nnunet.draw_case(data, CASES[0], 99, "Ts")
    plan = planned(data)
    cases, findings = audited(plan)
    assert list(scored_cases(cases)["truth"]) == [f"labelsTs/{CASES[0]}.nii.gz"]
    assert (len(training_cases(cases, 0)), list(findings["check"])) == (8, ["shared_name"])
    with pytest.raises(InputError, match="evaluation: cross_validation"):
        score_method(plan.task("segmentation"), ["dice"], cases, data, Submission(trainer), 1)
    assert len(scored_cases(audited(planned(data, evaluation="cross_validation"))[0])) == 8


def test_a_private_test_set_and_files_that_the_description_lists(data):
    other = shutil.copytree(data, data.parent / "other")
    images = [f"imagesTr/{CASES[0]}_000{n}.nii.gz" for n in (1, 0)]
    listed = {"x": {"images": images, "label": f"labelsTr/{CASES[0]}.nii.gz"}}
    write_json(other / "dataset.json", DESCRIPTION | {"dataset": listed})
    cases, _ = audited(planned(data, {"test": str(other)}))
    assert channel_files(scored_cases(cases)) == [[f"test/{name}" for name in images]]


def test_each_channel_has_its_own_scale_and_a_bad_one_is_named(data):
    (data / "imagesTr" / f"{CASES[6]}_0001.nii.gz").unlink()
    wider = Grid(GRID.shape, (2.0, 1.0, 1.0))
    write_volume(data / "imagesTr" / f"{CASES[7]}_0001.nii.gz", nnunet.truth(), wider)
    plan = planned(data, input_size=16)
    crops, values = prepared(plan, data)
    assert f"{CASES[6]}_0001.nii.gz is missing" in audited(plan)[1]["detail"][0]
    assert f"its channel {CASES[7]}_0001.nii.gz has" in crops["detail"].iloc[-1]
    # From -200 to 300 HU the scale rises from 0.25 by 0.001 a unit.
    assert np.unique(values[1]) == pytest.approx([0.49, 0.69])
    assert np.median(values[0][values[0] > 0.05]) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("names", "files"), [("RGB", 1), ("ABC", 3), ("AB", 2)])
def test_pictures_have_their_channels_in_one_file_or_several(data, names, files):
    description = {"channel_names": dict(enumerate(names)), "file_ending": ".png"}
    write_json(data / "dataset.json", DESCRIPTION | description)
    shades = [10, 20, 30][: len(names)]
    for case in CASES:
        Image.new("L", (8, 8)).save(data / "labelsTr" / f"{case}.png")
        for number in range(files):
            mode, shade = ("RGB", tuple(shades)) if files == 1 else ("L", shades[number])
            Image.new(mode, (8, 8), shade).save(data / "imagesTr" / f"{case}_000{number}.png")
    assert prepared(planned(data, input_size=8), data)[1][:, 0, 0].tolist() == shades


def test_a_trainer_is_scored_on_regions_where_the_truth_is_known(data, trainer):
    shutil.move(trainer / "fold_0/validation" / f"{CASES[0]}.nii.gz", trainer / "fold_1/validation")
    write_volume(trainer / "fold_0/validation" / f"{CASES[1]}.nii.gz", np.full(GRID.shape, 3), GRID)
    plan = planned(data)
    task, cases = plan.task("segmentation"), audited(plan)[0]
    scores, problems = score_method(task, ["dice", "f1"], cases, data, Submission(trainer), 1)
    values = scores.set_index(["case", "label", "metric"]).sort_index()["value"]
    known = 10 * 16 * 16
    expected = {"dice": 12 / 14, "tp": 384, "fp": 128, "fn": 0, "tn": known - 512}
    assert values[CASES[2], "whole"].to_dict() == pytest.approx(expected)
    assert values[CASES[2], "core", "dice"] == 1
    assert (values[CASES[1], "whole", "dice"], values[CASES[1], "whole", "fn"]) == (0, 384)
    assert list(problems["status"]) == ["missing", "extra"]
    assert problems["detail"].str.contains("another fold's folder").all()
    assert set(describe_truth(task, cases, data, 1)["total"]) == {known}

    summary = score_folders(data / "labelsTr", trainer, metrics=["dice"]).summary
    assert summary[["label", "failed"]].to_numpy().tolist() == [["whole", 1], ["core", 1]]
    assert list(summary["mean"]) == pytest.approx([6 * (12 / 14) / 8, 6 / 8])


@pytest.mark.slow
def test_distances_and_topology_see_ignored_voxels_as_background(data, trainer):
    metrics = ["hd", "euler_difference"]
    summary = score_folders(data / "labelsTr", trainer, metrics=metrics).summary
    assert list(summary["mean"]) == [2, 0, 0, 0]


def test_parts_of_a_trainer_can_be_named_but_not_fold_all(data, trainer):
    def failed(part):
        return score_folders(data / "labelsTr", trainer / part, metrics=["dice"]).summary["failed"]

    parts = ["fold_1", "fold_1/validation", "crossval_results_folds_0_1"]
    assert [failed(part)[0] for part in parts] == [4, 4, 0]
    with pytest.raises(InputError, match="trained on their cases"):
        failed("fold_all/validation")


def test_a_trainer_is_not_asked_for_cases_that_no_fold_validates_on(data, trainer):
    write_json(data / "splits_final.json", SPLITS[:1])
    summary = score_folders(data / "labelsTr", trainer, metrics=["dice"]).summary
    assert summary[["cases", "failed"]].to_numpy().tolist() == [[4, 0], [4, 0]]


def test_the_majority_is_that_of_the_known_voxels(data, tmp_path):
    mask = np.full(GRID.shape, 3, np.uint8)
    mask[:2], mask[2] = 2, 0
    for case in CASES:
        write_volume(data / "labelsTr" / f"{case}.nii.gz", mask, GRID)
    plan = planned(data)
    method, task = Trivial(baseline="majority"), plan.task("segmentation")
    predict_trivially(method, task, audited(plan)[0], 2, data, tmp_path / "guesses")
    assert (read_mask(tmp_path / "guesses" / f"{CASES[0]}.nii.gz").voxels == 2).all()
