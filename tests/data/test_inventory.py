import shutil
from collections import Counter

import pytest

from medpodium.config.definition import Definition
from medpodium.config.files import read_yaml, validate
from medpodium.data.hrdc import people
from medpodium.data.inventory import Source, take_inventory
from medpodium.io.errors import FileError
from support.workflow import ROOT

V2 = "QaTa-COV19/QaTa-COV19-v2"
OWN_TASKS = {
    "kind": {"kind": "classification", "truth": "diagnosis", "classes": ["no", "yes"]},
    "outline": {"kind": "segmentation", "labels": {1: "lesion"}},
    "size": {"kind": "measurement", "truth": ["width"]},
}


@pytest.fixture(autouse=True)
def _digests_in_a_scratch_folder(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.getbasetemp())


def definition(name):
    return validate(Definition, read_yaml(ROOT / f"config/benchmarks/{name}.yaml", {}), name)


def inventory(name, data, *required, split=""):
    source = Source(
        layout=name, split=split, tasks=definition(name).model_dump()["tasks"], required=required
    )
    return take_inventory(data, source)


def own(folder, text):
    (folder / "cases.csv").write_text(text)
    return take_inventory(
        folder / "cases.csv", Source(layout="table", split="", tasks=OWN_TASKS, required=[])
    )


def create(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_the_official_erdes_lists_have_the_counts_of_the_definition(samples):
    cases = inventory("erdes", samples / "erdes")
    found = Counter(zip(cases["task"], cases["split"], cases["truth"], strict=True))
    assert found == {
        (name, split, str(label)): count
        for name, task in definition("erdes").tasks.items()
        for split, counts in task.counts.items()
        for label, count in enumerate(counts)
    }
    assert cases["case"].nunique() == 5381
    macula = cases[cases["task"] == "macula_detached_vs_intact"]
    assert ((macula["truth"] == "1") == macula["image"].str.contains("Macula_Intact")).all()


def test_erdes_clips_are_found_in_a_doubled_folder(tmp_path):
    clip = "Retinal_Detachment/Macula_Intact/TD/1.mp4"
    files = {
        "e/splits/splits/pvd_vs_rd/test.csv": f"path,label\n{clip},1\n",
        f"e/clips/clips/{clip}": "x",
    }
    (row,) = inventory("erdes", create(tmp_path, files), "pvd_vs_rd").itertuples()
    assert (row.case, row.split, row.finding) == ("1", "test", "Macula_Intact TD")
    assert row.image_digest


@pytest.mark.parametrize(
    ("split", "sizes"),
    [
        ("v2", {("train", "1"): 1500, ("test", "1"): 502}),
        ("group1", {("", "1"): 688, ("", "0"): 100}),
        ("group2", {("", "1"): 688, ("", "0"): 50}),
    ],
)
def test_qata_splits(samples, split, sizes):
    cases = inventory("qata", samples / "qata", "detection", split=split)
    detection = cases[cases["task"] == "detection"]
    assert Counter(zip(detection["split"], detection["truth"], strict=True)) == sizes
    assert (cases[["image_digest", "truth_digest"]] != "").all(axis=None)


def test_qata_patients_come_from_the_names(tmp_path):
    files = dict.fromkeys(
        [
            f"{V2}/Train Set/Images/covid_1.png",
            f"{V2}/Train Set/Images/._covid_1.png",
            f"{V2}/Test Set/Ground-truths/mask_sub-S01_ses-E2_dx.png",
            "QaTa-COV19/Control_Group/Control_Group_II/CHESTXRAY-14/Test/00000981_002.png",
            "QaTa-COV19/Control_Group/Control_Group_II/Pediatric/person7_virus_9.jpeg",
        ],
        "x",
    )
    create(tmp_path, files)
    assert set(inventory("qata", tmp_path, split="v2")["group"]) == {"covid_1", "sub-S01"}
    assert set(inventory("qata", tmp_path, split="group2")["group"]) == {
        "covid_1",
        "00000981",
        "person7",
    }
    with pytest.raises(FileError, match="no 'Control_Group_I'.*split: v2"):
        inventory("qata", tmp_path, split="group1")


def test_the_official_hrdc_labels_keep_their_ids_and_share_the_positives(samples, tmp_path):
    for number, task in enumerate(["Hypertensive", "Hypertensive Retinopathy"], 1):
        folder = tmp_path.joinpath(*[f"{number}-{task} Classification"] * 2, "2-Groundtruths")
        folder.mkdir(parents=True)
        shutil.copy(samples / f"lists/HRDC {task} Classification Training Labels.csv", folder)
    cases = inventory("hrdc", tmp_path, "hypertension", "retinopathy")
    assert list(cases.groupby(["task", "truth"]).size()) == [356, 356, 420, 292]
    assert {"00097578", "0000e315"} <= set(cases["case"])
    assert cases["case"].duplicated().sum() == 356


def test_hrdc_ids_within_three_chain_into_one_person():
    ids = ["00000009", "0000000c", "0000000f", "00000013", "photo"]
    assert list(people(ids).values()) == ["00000009"] * 3 + ["00000013", "photo"]


def test_a_task_that_the_folder_lacks_is_an_error_only_if_asked_for(samples):
    assert set(inventory("hrdc", samples / "hrdc", "retinopathy")["task"]) == {"retinopathy"}
    with pytest.raises(FileError, match="HRDC Hypertensive Classification Training Labels.csv"):
        inventory("hrdc", samples / "hrdc", "hypertension")


BIOMETRY, LENGTHS = "derivatives/biometry/biometry.tsv", "\tTCD\tLCC\tHV\tbBIP\tsBIP\n"
FETA = {
    "participants.tsv": "participant_id\tGestational age\nsub-001\t27.9\nsub-002\t30\n",
    "sub-001/anat/sub-001_rec-mial_T2w.nii.gz": "image",
    "sub-001/anat/sub-001_rec-mial_dseg.nii.gz": "mask",
    "derivatives/predictions/a/sub-001/anat/sub-001_rec-mial_T2w_dseg.nii.gz": "guess",
    BIOMETRY: LENGTHS + "sub-001\t5\t1\t\t3\t4\nsub-002\t\t\t\t\t\n",
}


def test_feta_reads_lengths_by_name_and_lists_absent_files(tmp_path):
    cases = inventory("feta", create(tmp_path, FETA), "biometry").set_index(["task", "case"])
    assert list(cases.index) == [
        ("biometry", "sub-001"),
        ("segmentation", "sub-001"),
        ("segmentation", "sub-002"),
    ]
    lengths = cases.iloc[0][["truth_LCC", "truth_HV", "truth_TCD", "Gestational age"]]
    assert list(lengths) == ["1.0", "", "5.0", "27.9"]
    assert cases.iloc[1]["truth"] == "sub-001/anat/sub-001_rec-mial_dseg.nii.gz"
    assert list(cases.iloc[2][["image_digest", "truth_digest"]]) == ["", ""]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sub-001/anat/sub-001_rec-irtk_dseg.nii.gz": ""}, "two files for case 'sub-001'"),
        (
            {BIOMETRY: LENGTHS + "sub-001\t0\t1\t2\t3\t4"},
            "line 2: 'TCD' is 0",
        ),
    ],
)
def test_broken_feta_truth_is_named(tmp_path, change, cause):
    with pytest.raises(FileError, match=cause):
        inventory("feta", create(tmp_path, FETA | change))


def test_two_copies_in_one_folder_are_not_chosen_between(tmp_path):
    for copy in "ab":
        create(tmp_path / copy, FETA)
    with pytest.raises(FileError, match="holds the data twice"):
        inventory("feta", tmp_path)


def test_an_own_table_gives_each_task_the_rows_that_have_its_truth(tmp_path):
    text = "Case;Image;Patient ID;Split;Diagnosis;mask;width;site\n"
    text += "07;a\\1.png;p;Training;YES;;2,5;x\n7;2.png;;TEST;0;m.png;;y\n"
    cases = own(tmp_path, text)[
        ["task", "case", "group", "split", "image", "truth", "truth_width", "site"]
    ]
    assert cases.to_numpy().tolist() == [
        ["kind", "07", "p", "train", "a/1.png", "1", "", "x"],
        ["kind", "7", "7", "test", "2.png", "0", "", "y"],
        ["outline", "7", "7", "test", "2.png", "m.png", "", "y"],
        ["size", "07", "p", "train", "a/1.png", "", "2.5", "x"],
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("split\na,maybe,,,test", "line 2: 'maybe' is none of the classes no, yes"),
        ("split\na,no,,,holdout", "line 2: the split 'holdout' is none of"),
        ("split\n../a,no,,,test", "cannot hold a slash"),
        ("split\na,no,,,test\nA,no,,,test", "only in letter case"),
        ("split\n,no,,,test", "line 2 has nothing under 'case'"),
        ("truth\na,no,,,1", "has a column 'truth', which medpodium sets"),
        ("group,PatientID\na,no,,,x,1\nb,no,,,x,2", "'group' and 'patient_id', which disagree"),
        ("fold\na,no,,,1", "has a column 'fold', which medpodium sets"),
    ],
)
def test_a_fault_in_an_own_table_is_named(tmp_path, rows, cause):
    with pytest.raises(FileError, match=cause):
        own(tmp_path, f"case,diagnosis,mask,width,{rows}\n")


@pytest.mark.parametrize("column", ["PatientID", "participant_id", "Subject"])
def test_the_patient_is_found_under_its_usual_names(tmp_path, column):
    rows = "a,no,,,,p1\nb,no,,,,p1\nc,no,,,,NA\nd,no,,,,NA\n"
    cases = own(tmp_path, f"case,diagnosis,mask,width,group,{column}\n{rows}")
    assert list(cases["group"]) == ["p1", "p1", "c", "d"]


def test_a_bids_cohort_is_no_patient(tmp_path):
    people = {"participants.tsv": "participant_id\tgroup\nsub-001\tcontrol\n"}
    assert set(inventory("feta", create(tmp_path, FETA | people))["group"]) == {"sub-001"}
