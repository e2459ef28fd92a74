"""Following a page of the manual to the letter."""

import re
import subprocess

from support.workflow import BIN, ROOT, Project, outside_environment


def follow(page, folder):
    """Save each block that names its file, run each `sh` block, and look for each `text` one."""
    text = (ROOT / "docs" / "walkthroughs" / page).read_text()
    environment = outside_environment()
    environment["PATH"] = f"{BIN}:{environment['PATH']}"
    printed = ""
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "sh":
            done = subprocess.run(
                ["bash", "-e", "-c", block], cwd=folder, env=environment, capture_output=True
            )
            printed = done.stdout.decode()
            assert done.returncode == 0, (printed + done.stderr.decode())[-6000:]
        elif language == "text":
            for line in block.splitlines():
                assert line in printed
        else:
            (folder / re.match(r"# (\S+)\n", block)[1]).write_text(block)
    return Project(folder)
