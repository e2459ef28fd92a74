import numpy as np
import pytest

from medpodium.io.biometry import read_lengths
from medpodium.io.errors import FileError
from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask

NAMES = ["LCC", "HV", "TCD"]


@pytest.mark.parametrize(
    "text",
    [
        "\tLCC\tHV\tTCD\n0\t31.5\t\t20\n",
        "\ufefftcd,lcc\r\n20,31.5\r\n\r\n",
        "LCC;HV;TCD\n31,5;;20\n",
        "\tLCC\tHV\tTCD\nsub-001\t31,5\t\t20\n",
    ],
)
def test_a_table_of_one_row_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "a_biom.csv").write_text(text)
    assert read_lengths(tmp_path / "a_biom.csv", NAMES) == {"LCC": "31.5", "HV": "", "TCD": "20.0"}


@pytest.mark.parametrize(
    ("text", "cause"), [("LCC\n1\n2\n", "has 2 rows"), ("a,b\n1,2\n", "none of the columns")]
)
def test_any_other_table_is_refused(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(FileError, match=cause):
        read_lengths(tmp_path / "a.csv", NAMES)


def test_landmarks_are_measured_in_millimetres_between_their_centres(tmp_path):
    marks = np.zeros((8, 12, 12), np.uint8)
    marks[1, 1, 1] = marks[2, 9, 1] = 1  # 3 mm and 4 mm apart
    marks[4:7, 3, 1] = marks[5, 3, 9:12] = 2  # blobs, whose centres are 9 columns apart
    marks[0, 0, 0] = 3
    write_mask(tmp_path / "a_meas.nii.gz", marks, Grid(marks.shape, (3.0, 0.5, 2.0)))
    lengths = read_lengths(tmp_path / "a_meas.nii.gz", [*NAMES, "bBIP"])
    assert lengths == {"LCC": "5.0", "HV": "18.0", "TCD": "1 landmark", "bBIP": ""}
