"""Follows docs/python.md, with the listings and the commands that are on the page. UPDATE=1 rewrites its story."""

import os
import re
import subprocess
import textwrap
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PAGE = REPOSITORY / "docs/python.md"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
STORY = re.compile(r"^E +broken promise .*?^E +- \{kind.*?\n", re.DOTALL | re.MULTILINE)
OWNER = re.compile(r"\b[0-9a-f]{32}\b")  # these depend on the release of Python


def test_guide(tmp_path):
    blocks = BLOCK.findall(PAGE.read_text())
    assert [kind for kind, _ in blocks] == ["sh", "python", "python", "python", "sh", "text", "python", "sh"]
    install, lock, adapter, test, first_run, story, fix, second_run = (text for _, text in blocks)
    shop = tmp_path / "shop"
    environment = {**os.environ, "LOCKSIM": str(REPOSITORY)}

    def run(commands, status):
        """Run the commands as in the reader's shell, which stays in the folder and the venv once they are made."""
        script = ("cd shop; . .venv/bin/activate\n" if shop.exists() else "") + commands
        result = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    def write(listing):
        (shop / listing.splitlines()[0].removeprefix("# ")).write_text(listing)

    run(install, 0)
    for listing in (lock, adapter, test):
        write(listing)

    failure = run(first_run, 1)
    assert "locksim.BrokenPromise" in failure
    told = textwrap.dedent(re.sub(r"(?m)^E", "", STORY.search(failure)[0]))
    if os.environ.get("UPDATE"):
        PAGE.write_text(PAGE.read_text().replace(story, told))
    else:
        assert OWNER.sub("", told) == OWNER.sub("", story)
    (saved,) = shop.glob("testdata/locksim/test_orders/test_lock/*.yaml")

    write(fix)
    run(second_run, 0)

    # A search of one case with no fault cannot show that the bug is back, and the saved schedule must.
    write(lock)
    write(test.replace("cases=30", 'cases=1, faults="none"'))
    again = run(first_run, 1)
    assert "wrong-delete:release:DEL" in again
    assert saved.stem in again
