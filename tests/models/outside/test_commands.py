"""Commands, and what is kept of their answers."""

import gzip
import re
import shutil
import tempfile
from dataclasses import replace

import nibabel
import numpy as np
import pytest

from medpodium.io.grids import align
from medpodium.io.masks import read_mask, write_mask
from support.outside import LENGTHS, SPOT, THREE, TILTED, TISSUES, TWO, Bench, is_running

ANSWER = r"printf 'label\n1\n' > {output}"
COUNTED = f"echo {{input}} >> calls; {ANSWER}"


def in_turn(*commands):
    """A command that does each of these on one case."""
    arms = "".join(f"{number}) {command};; " for number, command in enumerate(commands, 1))
    return {"command": f"echo >> turns; case $(wc -l < turns) in {arms}esac"}


def calls(bench):
    path = bench.root / "calls"
    lines = path.read_text().splitlines() if path.exists() else []
    path.unlink(missing_ok=True)
    return lines


def test_each_broken_table_costs_its_own_case(tmp_path):
    tables = {
        r"Probability;note\r\n0,25;x\r\n": None,
        r"probability\n3.2\n": "unreadable: the method gave 3.2, like a logit,",
        r"probability\nlikely\n": "unreadable: the method gave 'likely' where",
        r"label,probability\n1,NaN\n": "unreadable: the method gave 'NaN' where",
        r"id,probability\n7,\n": "missing: the method gave nothing under",
        r"probability\n0.1\n0.2\n": "unreadable: the method wrote a file that has 2 rows",
        r"0.7\n": "unreadable: the method wrote a file that has no header",
        r"\377\376": "unreadable: the method wrote a file that is not UTF-8",
        "": "unreadable: the method wrote a file that is empty",
    }
    others = {
        f"{ANSWER}; echo lost {{input}} >&2; exit 4": "missing: the method exited with code 4",
        "touch {output_folder}/out.csv": "missing: the method did not write case-",
        "no-such-program": "missing: the method exited with code 127",
    }
    method = in_turn(*(f"printf '{table}' > {{output}}" for table in tables), *others)
    bench = Bench(tmp_path, TWO).add_shades(range(12)).run(method)
    assert bench.table()["probability"].tolist() == ["0.25"]
    causes = list(bench.failures().values())
    for start in filter(None, (tables | others).values()):
        assert sum(cause.startswith(start) for cause in causes) == 1, (start, causes)
    assert not any(tempfile.gettempdir() in cause for cause in causes)


def test_names_are_blind_and_the_order_is_seeded(tmp_path):
    bench = Bench(tmp_path, TWO).add_shades(range(4))
    note = (
        "echo {input_name} $(stat -c '%F %h' {input}) $(cksum < {input}) >> calls; exit; {output}"
    )

    def order(seed):
        return calls(bench.run({"command": note}, seed=seed))

    first = order(0)
    assert all(re.fullmatch(r"case-\d{10}\.png regular file 1 \d+ \d+", line) for line in first)
    assert order(0) == first
    other = order(1)
    assert other != first
    assert sorted(other) == sorted(first)


def test_only_what_is_new_is_run_again(tmp_path):
    bench, method = Bench(tmp_path, TWO).add_shades([1, 2, 3]), {"command": COUNTED}
    assert len(calls(bench.run(method))) == 3
    assert calls(bench.run(method, {"truth": "0"}, seed=5)) == []
    assert len(calls(bench.add_shades([4]).run(method))) == 1
    bench.add("ill_1", np.zeros((2, 2), np.uint8)).add("twin", np.zeros((2, 2), np.uint8))
    assert len(calls(bench.run(method))) == 1
    assert len(bench.table()) == 5
    assert len(calls(bench.run(method, digest="edited"))) == 4
    assert len(list((tmp_path / "results" / "kept_answers").iterdir())) == 4


def test_a_kept_answer_must_still_be_within_the_limit(tmp_path):
    bench, method = Bench(tmp_path, TWO).add_shades([1]), {"command": f"sleep 0.1; {ANSWER}"}
    assert not bench.run(method).failures()
    assert bench.run(method | {"seconds_per_case": 0.05}).table().empty


@pytest.mark.slow
def test_a_command_that_always_hangs_is_given_up_with_a_warning(tmp_path):
    hang = "setsid sleep 60 & echo $! $$ >> calls; sleep 60; {output}"
    bench = Bench(tmp_path, TWO).add_shades(range(9))
    bench.run({"command": hang, "seconds_per_case": 1, "give_up_after": 2})
    assert not any(is_running(pid) for line in calls(bench) for pid in line.split())
    causes = list(bench.failures().values())
    assert sum("within 1 s" in cause for cause in causes) == 2
    assert sum("was not tried, after 2 cases" in cause for cause in causes) == 7
    assert ["lower 'seconds_per_case'" in warning for warning in bench.warnings] == [True]


@pytest.mark.slow
def test_one_that_has_answered_is_never_given_up(tmp_path):
    method = in_turn(ANSWER, "sleep 9", ANSWER) | {"seconds_per_case": 1.5, "give_up_after": 1}
    assert len(Bench(tmp_path, TWO).add_shades(range(3)).run(method).table()) == 2


@pytest.mark.parametrize(
    "command",
    ["""cp "{input}" '{output_folder}'/{output_name}""", ["cp", "{input}", "{output}"]],
)
def test_paths_stay_text(tmp_path, monkeypatch, command):
    odd = tmp_path / "a b'; $(touch x)"
    odd.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(odd))
    pixels = np.eye(4, 6, dtype=np.uint8) * 255
    bench = Bench(odd, SPOT, "xray").add("a; b", pixels).run({"command": command})
    assert np.array_equal(read_mask(bench.answers / "a; b.png").voxels, pixels > 0)


def test_several_classes(tmp_path):
    table = r"printf 'probability_c,probability_a,probability_b\n.5,.2,.3\n' > {output}"
    bench = Bench(tmp_path, THREE).add_shades([1]).run({"command": table})
    assert bench.table().iloc[0].tolist() == ["0.2", "0.3", "0.5"]


@pytest.fixture
def fetus(tmp_path):
    voxels = np.zeros(TILTED.shape, np.uint8)
    voxels[1:3, 2:5, 3:9] = 5
    return Bench(tmp_path, TISSUES, "volume").add("sub-007_rec-irtk_T2w", voxels, TILTED), voxels


def test_a_feta_container_finds_its_subject_and_no_truth(fetus):
    bench, voxels = fetus
    command = 'cp -r {input_folder} seen; cp "$t2w_image" "$output_seg"'
    columns = {"Gestational age": "27.9", "Pathology": "Pathological"}
    bench.run({"command": command}, columns, is_feta=True)
    (image,) = bench.root.glob("seen/sub-*/anat/*")
    subject = re.fullmatch(r"(sub-\d{10})_rec-irtk_T2w.nii.gz", image.name)[1]
    assert (bench.root / "seen" / "participants.tsv").read_text().splitlines() == [
        "participant_id\tPathology\tGestational age",
        f"{subject}\tn/a\t27.9",
    ]
    (mask,) = bench.answers.glob("*.nii.gz")
    assert np.array_equal(align(read_mask(mask), TILTED), voxels)


def test_a_mask_must_be_whole_and_on_the_grid(fetus):
    bench, voxels = fetus
    source = next(iter(bench.images.values()))
    nibabel.save(
        nibabel.load(source).as_reoriented([[1, -1], [0, 1], [2, 1]]), bench.root / "flipped.nii.gz"
    )
    write_mask(bench.root / "moved.nii.gz", voxels, replace(TILTED, origin=(0, 0, 0)))
    (bench.root / "cut.nii.gz").write_bytes(
        gzip.compress(gzip.decompress(source.read_bytes())[:-9])
    )
    statuses = {}
    for name in ("moved", "cut", "flipped"):
        shutil.rmtree(bench.answers, ignore_errors=True)
        failures = bench.run({"command": f"cp {name}.nii.gz {{output}}"}).failures()
        statuses[name] = [why.partition(":")[0] for why in failures.values()]
    assert statuses == {"moved": ["wrong_grid"], "cut": ["unreadable"], "flipped": []}
    assert np.array_equal(read_mask(next(bench.answers.glob("*.nii.gz"))).voxels, voxels)


def test_feta_biometry_is_a_table_or_landmarks(fetus):
    bench = replace(fetus[0], task=LENGTHS)
    table = r"printf '\tLCC\tHV\nsub-1\t31.5\tunsure\n' > $output_biom"
    assert bench.run({"command": table}, is_feta=True).table().iloc[0].tolist() == ["31.5", ""]

    marks = np.zeros(TILTED.shape, np.uint8)
    marks[0, 0, [1, 9]], marks[[1, 4], 3, 3] = 1, 2  # 8 × 0.5 mm and 3 × 3 mm
    write_mask(bench.root / "marks.nii.gz", marks, TILTED)
    bench.run({"command": "cp marks.nii.gz {output_landm}"}, is_feta=True)
    assert bench.table().iloc[0].tolist() == ["4.0", "9.0"]
