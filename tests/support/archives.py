"""Making archives, and reading folders back."""

import io
import stat
import tarfile
import zipfile


def pack(path, files, links=None):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as zipped:
            for name, target in (links or {}).items():
                info = zipfile.ZipInfo(name)
                info.external_attr = (stat.S_IFLNK | 0o777) << 16
                zipped.writestr(info, target)
            for name, content in files.items():
                zipped.writestr(name, content)
        return path
    with tarfile.open(path, "w:" + path.suffix[1:].removeprefix("tar")) as tar:
        for name, target in (links or {}).items():
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            tar.addfile(info)
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return path


def content(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
