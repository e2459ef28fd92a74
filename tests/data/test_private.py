"""A private test set, from the config to the audit. Files are text, so copies are exact ones."""

from pathlib import Path

import pandas as pd
import pytest

from medpodium.audit.stage import Splitting, audit
from medpodium.config.resolve import load_config
from medpodium.data.inventory import Source, take_inventory
from medpodium.io.errors import InputError
from medpodium.rank.stage import why_not_comparable
from medpodium.workflow.plan import plan_run
from support.workflow import ROOT, Project

OWN = """
title: Own
cases: cases.csv
modality: photo
tasks: {kind: {kind: classification, classes: [a, b]}}
"""


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name if text is None else text)


def planned(name, task, **keys):
    tasks = {task: {"methods": {"m": {"baseline": "constant"}}}}
    Project(Path()).configure({name: {"tasks": tasks, **keys}})
    return plan_run(load_config([Path("my.yaml")], ROOT / "config/benchmarks"))[name]


def audited(plan):
    paths, source = plan.data.paths, Source.model_validate(plan.data.source())
    inventory = take_inventory(paths.get("data"), source, paths.get("test"))
    copies = pd.DataFrame(columns=["image_digest", "other_digest"], dtype=str)
    skipped = pd.DataFrame(columns=["image_digest", "fault", "cause"], dtype=str)
    cases, findings = audit(inventory, copies, skipped, Splitting.model_validate(plan.splitting()))
    return cases.set_index("case"), findings


def sides(cases):
    return (cases["split"] + " " + cases["reason"]).str.strip().to_dict()


def subjects(folder, *numbers):
    kinds = ("T2w", "dseg")
    return {f"{folder}/sub-{n}/anat/sub-{n}_{kind}.nii": None for n in numbers for kind in kinds}


def test_two_sets_may_count_from_one_and_only_a_true_copy_is_dropped():
    create(subjects("public", 1, 2, 3) | subjects("private", 1, 9))
    create({"public/sub-2/anat/sub-2_T2w.nii": "same", "private/sub-9/anat/sub-9_T2w.nii": "same"})
    plan = planned("feta", "segmentation", data="public", test="private")
    cases, findings = audited(plan)
    assert sides(cases) == {
        "sub-1": "test",
        "sub-1.training": "train",
        "sub-2": "train leak",
        "sub-3": "train",
        "sub-9": "test",
    }
    assert findings[["check", "case", "other_case"]].to_numpy().tolist() == [
        ["near_duplicate", "sub-2", "sub-9"],
        ["count", "", ""],
        ["shared_name", "sub-1.training", ""],
    ]
    assert findings.at[1, "detail"].startswith("The train set has 3 cases, and the official one 80")
    folder = Path(plan.locations()["data"])
    for case, origin in {"sub-1": "private", "sub-1.training": "public"}.items():
        truth = folder / cases.at[case, "truth"]
        assert truth.read_text() == f"{origin}/sub-1/anat/sub-1_dseg.nii"


def test_an_organiser_who_trains_nothing_needs_no_data():
    create(subjects("private", 1, 2))
    plan = planned("feta", "segmentation", test="private")
    cases, findings = audited(plan)
    assert (sides(cases), len(findings)) == ({"sub-1": "test", "sub-2": "test"}, 0)
    assert Path(plan.locations()["data"], cases.at["sub-1", "image"]).exists()


def test_all_of_erdes_raises_no_alarm_and_is_not_set_against_the_paper(samples):
    task = "non_rd_vs_rd"  # the one task that can otherwise equal the paper
    create({f"private/{task}/test.csv": "path,label\na.mp4,0\nb.mp4,1\n"})
    create({f"private/{task}/train.csv": "path,label\nc.mp4,0\n"})
    plan = planned("erdes", task, data=str(samples / "erdes"), test="private")
    cases, findings = audited(plan)
    assert cases["split"].value_counts().to_dict() == {"train": 3873 + 1077, "val": 431, "test": 2}
    assert list(findings["check"]) == ["content_not_checked"]
    assert "own test set" in why_not_comparable(task, plan.task(task), findings, made_up=False)


def test_qata_brings_its_test_set_and_controls_and_a_patient_is_one_in_both():
    def positive(folder, case):
        return {f"{folder}/Images/{case}.png": None, f"{folder}/Ground-truths/mask_{case}.png": ""}

    create(positive("public/Train Set", "covid_1") | positive("private/Test Set", "covid_1"))
    create(positive("private/Test Set", "any"))
    create({"public/Control_Group_I/person1_a.png": None})
    create({"private/Control_Group_I/person1_b.png": None})
    cases, _ = audited(planned("qata", "segmentation", data="public", test="private"))
    assert sides(cases) == {
        "any": "test",
        "covid_1": "test",
        "covid_1.training": "train",
        "person1_a": "train leak",
        "person1_b": "test",
    }
    assert cases.at["person1_b", "truth"] == "blank:224x224"


def test_an_hrdc_person_may_have_an_eye_in_each_set():
    labels = "2-Groundtruths/HRDC Hypertensive Classification Training Labels.csv"
    create({f"public/{labels}": "Image,Hypertensive\n0000000e,1\n00000020,0\nx,0\n"})
    create({f"private/{labels}": "Image,Hypertensive\n00000010,1\nx,1\n"})
    cases, _ = audited(planned("hrdc", "hypertension", data="public", test="private"))
    assert list(cases.index[~cases["used"]]) == ["0000000e"]


def test_a_second_table_keeps_validation_and_patients():
    create(
        {
            "own.yaml": OWN,
            "cases.csv": "case,label,split,patient\nA,a,train,\nA.training,b,test,\n"
            "v,a,val,\nw,b,train,p\n",
            "secret/t.csv": "case,label,patient,site\na,b,,x\nz,a,p,y\n",
        }
    )
    cases, _ = audited(planned("own", "kind", definition="own.yaml", test="secret/t.csv"))
    assert sides(cases) == {
        "A.training": "train",
        "A.training.training": "train",
        "a": "test",
        "v": "val",
        "w": "train leak",
        "z": "test",
    }
    assert list(cases["site"]) == ["", "", "x", "", "", "y"]
    assert list(cases["truth"]) == ["1", "0", "1", "0", "1", "0"]


def test_the_definitions_own_table_can_be_the_test_set():
    create({"own.yaml": OWN, "cases.csv": "case,label\nx,a\ny,b\n"})
    cases, _ = audited(planned("own", "kind", definition="own.yaml", test="cases.csv"))
    assert sides(cases) == {"x": "test", "y": "test"}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("case,label,split\nx,a,train\n", "has no test case of the task 'kind'"),
        ("case,label,image\nx,a,../../x.png\n", "names deep/../../x.png, which lies outside"),
    ],
)
def test_a_table_in_a_folder_is_checked(table, cause):
    create({"own.yaml": OWN, "cases.csv": "case,label\nx,a\n", "secret/deep/cases.csv": table})
    with pytest.raises(InputError, match=cause):
        planned("own", "kind", definition="own.yaml", test="secret").check_files()


def test_the_splits_of_a_table_in_an_archive_are_not_ignored():
    create({"own.yaml": OWN, "own.zip": "", "unpacked/cases.csv": "case,label,split\nx,a,test\n"})
    source = planned("own", "kind", definition="own.yaml", data="own.zip").data.source()
    with pytest.raises(InputError, match="Add 'evaluation: test_set'"):
        take_inventory(Path("unpacked"), Source.model_validate(source))
