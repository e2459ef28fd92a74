"""Installing medpodium as a user does, outside the checkout."""

import shutil
import subprocess

from support.workflow import BIN, ROOT, outside_environment


def _run(*command, **options):
    subprocess.run(command, check=True, env=outside_environment(), **options)


def wheel(folder):
    _run(BIN / "python", "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def repository(folder):
    """A git repository of the checkout as it is now, with what is not yet committed."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], [*author, "commit", "--message", "All"]):
        _run("git", *words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return folder


def install(source, venv):
    """Install into a new virtual environment, and give the path of its `medpodium`."""
    _run(BIN / "python", "-m", "venv", "--without-pip", venv)
    pip = [BIN / "python", "-m", "pip", "--python", venv / "bin/python"]
    _run(*pip, "install", "--quiet", "--no-compile", source)
    return venv / "bin" / "medpodium"
