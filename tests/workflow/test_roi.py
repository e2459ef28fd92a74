"""Raw clips through the workflow, cropped by the detector that the demo trains on phantoms."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from safetensors.torch import load_file

from medpodium.report.pictures import read_image
from support.checkpoints import save_checkpoint
from support.dicoms import dataset, saved
from support.hub import hub  # noqa: F401
from support.screens import decoded, iou, on_screen, save_clip, without_padding
from support.workflow import Project

pytestmark = pytest.mark.workflow

EDGES = ["x0", "y0", "x1", "y1"]
WEIGHTS = "work/erdes/detector/weights.safetensors"
CROPS = "results/eyes/preprocessing.csv"
GLOBES = "work/eyes/detector/globes.csv"


def configure(project, roi):
    methods = {"majority": {"baseline": "majority"}}
    eyes = {"definition": "eyes.yaml", "roi": roi, "tasks": {"finding": {"methods": methods}}}
    return project.configure({"eyes": eyes})


@pytest.fixture(scope="module")
def screens(samples, demo, tmp_path_factory):
    """A run on the real clips in made-up screens, and their true boxes."""
    folder, rng, boxes = tmp_path_factory.mktemp("screens"), np.random.default_rng(17), {}
    for eye in range(3):
        frames = without_padding(decoded(samples / f"ultrasound/panel{eye}.mp4")[::20])
        for number, suffix in enumerate(["mp4", "mp4", "mp4", "mp4", "avi", "dcm"]):
            name = f"eye{eye}-{number}.{suffix}"
            clip, boxes[name] = on_screen(rng, frames)
            if suffix == "dcm":
                saved(folder / name, dataset(clip, "RGB"))
            else:
                save_clip(folder / name, clip, preset="ultrafast")
    save_clip(folder / "empty.mp4", on_screen(rng, frames * 0)[0], preset="ultrafast")
    (folder / "broken.mp4").write_text("<html>")
    cases = pd.DataFrame({"case": [*boxes, "empty.mp4", "broken.mp4"], "label": ["a", "b"] * 10})
    split = np.where(cases["case"].str.startswith("eye0"), "train", "test")
    cases.assign(image=cases["case"], split=split).to_csv(folder / "cases.csv", index=False)
    task = {"kind": "classification", "truth": "label", "classes": ["a", "b"], "rank_by": "f1"}
    definition = {"title": "Eyes", "cases": "cases.csv", "modality": "ultrasound"}
    definition |= {"input_size": [2, 32, 32], "tasks": {"finding": task}}
    (folder / "eyes.yaml").write_text(yaml.safe_dump(definition))
    shutil.copyfile(demo.results / WEIGHTS, folder / "mine.safetensors")
    project = configure(Project(folder), {"weights": "mine.safetensors"})
    project.run(CROPS)
    return project, project.table("eyes/preprocessing.csv").set_index("case"), boxes


def test_the_demo_crops_scored_clips_that_its_detector_never_saw(demo):
    cases = demo.table("erdes/cases.csv")
    scored = set(cases["case"][cases["split"] == "test"])
    roles = demo.table("work/erdes/detector/boxes.csv").set_index("case")["role"]
    assert set(roles.index[roles == "scored"]) == scored
    assert set(roles) == {"scored", "train"}
    crops = demo.table("erdes/preprocessing.csv").set_index("case")
    truth = demo.table("work/erdes/demo/data/boxes.csv").set_index("case")
    assert set(crops["status"]) == {"ok"}
    assert np.mean([iou(list(crops.loc[n, EDGES]), list(truth.loc[n])) for n in scored]) > 0.85


def test_a_detector_trained_on_phantoms_finds_real_eyes(screens):
    _, crops, boxes = screens
    assert set(crops.loc[list(boxes), "status"]) == {"ok"}
    assert np.mean([iou(list(crops.loc[name, EDGES]), box) for name, box in boxes.items()]) >= 0.8


def test_a_clip_with_no_globe_is_flagged_and_kept_whole(screens):
    project, crops, _ = screens
    height, width = decoded(project.folder / "empty.mp4").shape[1:3]
    assert list(crops.loc["empty.mp4", ["status", *EDGES]]) == ["not_found", 0, 0, width, height]
    assert crops.at["broken.mp4", "status"] == "unreadable"
    assert len(project.table("work/eyes/inputs/index.csv")) == len(crops) - 1


def test_a_dicom_clip_is_audited_and_shown_like_any_other(screens):
    project, _, _ = screens
    groups = project.table("eyes/cases.csv").set_index("case")["group"].filter(like="eye")
    assert groups.groupby(lambda name: name[:4]).nunique().tolist() == [1, 1, 1]
    assert groups.nunique() == 3
    assert read_image(project.folder / "eye0-5.dcm").voxels.shape[2] == 3


def test_the_default_is_the_authors_checkpoint_on_the_hub(screens, hub):  # noqa: F811
    project, _, _ = screens
    before = project.table(GLOBES)
    tensors = load_file(project.folder / "mine.safetensors")
    best = save_checkpoint(project.folder / "a.pt", tensors, 128, activation=torch.nn.Identity)
    hub.add("pcvlab/yolov8_ocular_ultrasound_globe_detection", "any name.pt", best)
    configure(project, {}).run(f"results/{GLOBES}")
    again = project.table(GLOBES)
    assert any(request.endswith("any name.pt") for request in hub.requests)
    assert again["status"].equals(before["status"])
    assert (again[EDGES] - before[EDGES]).abs().mean(axis=None) < 1  # it holds half precision


def test_a_bad_table_of_boxes_stops_the_run_before_any_job(screens):
    project, _, _ = screens
    (project.folder / "boxes.csv").write_text("case,x0,y0,x1,y1\neye0-0.mp4,50,60,30,40\n")
    output = configure(project, {"boxes": "boxes.csv"}).run(CROPS, succeeds=False)
    assert "boxes.csv: line 2: x1 and y1" in output
    assert "Traceback" not in output
