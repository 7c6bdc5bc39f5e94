"""The command that check works out must start the adapter, from any folder."""

import importlib
import subprocess
import sys

import pytest

from locksim._command import command


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "it's a $project"
    files = {
        "src/orders.py": "WORD = 'orders'",
        "tests/flat.py": "import orders\nclass Lock: pass\nif __name__ == '__main__': print(orders.WORD)",
        "tests/nested/__init__.py": "WORD = 'nested'",
        "tests/nested/inner.py": "from . import WORD\ndef open_lock(): pass\nif __name__ == '__main__': print(WORD)",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    monkeypatch.syspath_prepend(root / "src")
    monkeypatch.syspath_prepend(root / "tests")
    yield root
    for name in ("orders", "flat", "nested", "nested.inner"):
        sys.modules.pop(name, None)


def output(adapter):
    return subprocess.check_output(command(adapter), shell=True, cwd="/", text=True).strip()


def test_a_class_a_module_and_a_path_start_the_same_file(project, monkeypatch):
    flat = importlib.import_module("flat")
    monkeypatch.chdir(project)
    assert [output(adapter) for adapter in (flat.Lock, flat, project / "tests/flat.py", "tests/flat.py")] == [
        "orders"
    ] * 4


def test_a_module_of_a_package_keeps_its_relative_imports(project):
    assert output(importlib.import_module("nested.inner").open_lock) == "nested"
