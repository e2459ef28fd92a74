"""Each stated limit refuses a file before its content takes any memory."""

import gzip
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import av
import nibabel
import numpy as np
import pytest

import medpodium

_CAP = 150 << 20  # beyond what the reader's imports take
CAPPED = f"""
import resource, sys
from pathlib import Path
import SimpleITK
from medpodium.io import archives, errors, images, masks, tables, video
used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + {_CAP}, used + {_CAP}))
for name, read in [
    ("a.png", lambda path: images.read_picture(path, colour=True)),
    ("a.nii.gz", masks.read_mask),
    ("a.avi", lambda path: video.spread_frames(path, 3, len)),
    ("a.csv", lambda path: tables.read_table(path, ["case"])),
    ("a.zip", lambda path: archives.unpack(path, Path("out"))),
]:
    try:
        read(Path(name))
    except errors.FileError as error:
        print(error)
"""


def png_claiming(side):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT", b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def write_long_clip(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("rawvideo", rate=30, width=2, height=2, pix_fmt="bgr24")
        frame = av.VideoFrame.from_ndarray(np.zeros((2, 2, 3), np.uint8), "bgr24")
        for frame.pts in range(frames):
            container.mux(stream.encode(frame))


@pytest.mark.slow
def test_files_past_each_limit_are_refused_under_a_cap_on_memory(tmp_path):
    (tmp_path / "a.png").write_bytes(png_claiming(9000))
    header = nibabel.Nifti1Header()
    header.set_data_shape((1100, 1100, 1100))
    header["vox_offset"] = 352
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(1000)))
    write_long_clip(tmp_path / "a.avi", 20_001)
    (tmp_path / "a.csv").write_text("case\n" + "1\n" * 5_000_001)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr("a", "")
        zipped.filelist[0].file_size = 2 * 10**12
    said = subprocess.check_output(
        [sys.executable, "-c", CAPPED],
        cwd=tmp_path,
        env={"PYTHONPATH": str(Path(medpodium.__file__).parents[1])},
        text=True,
    )
    limits = ["67,108,864 pixels", "1,073,741,824", "20,000 frames", "5,000,000 rows", "000 bytes"]
    for line, limit in zip(said.splitlines(), limits, strict=True):
        assert limit in line
    assert not (tmp_path / "out").exists()
