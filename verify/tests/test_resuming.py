import re
import subprocess
import sys
from pathlib import Path

CONFTEST = f"""
import sys
sys.path.append({str(Path(__file__).parent)!r})
from resuming import Resuming

def pytest_configure(config):
    root = config.rootpath
    config.pluginmanager.register(Resuming(config, root / "passed.txt", [*root.glob("*.py")]))
"""


def test_a_later_run_skips_only_what_passed_and_has_not_changed(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_one.py").write_text("def test_bad(): assert False\ndef test_good(): pass\n")
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    for name, text, expected in (
        ("test_two.py", "def test_other(): pass\n", "2 passed"),
        ("notes.txt", "", "2 skipped"),
        ("test_two.py", "def test_other(): assert True\n", "1 passed, 1 skipped"),
        ("source.py", "", "2 passed"),
    ):
        (tmp_path / name).write_text(text)
        shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
        assert f"1 failed, {expected}" in shown
        assert shown.index("assert False") < shown.index("[100%]")
    assert re.search(
        r"\t\d+\.\d\d\ttest_one.py::test_good\n", (tmp_path / "passed.txt").read_text()
    )
