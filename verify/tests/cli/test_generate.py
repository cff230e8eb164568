"""`generate` and `tune`, the profile files, and what a failure leaves behind."""

import json
import os
import pty
from contextlib import redirect_stderr
from pathlib import Path

import pytest
from builds import built
from commands import output, refusal

from kummergen import InputError
from kummergen.base.documents import read_source
from kummergen.base.files import write_file, write_folder
from kummergen.base.profile import TableShape
from kummergen.cli.progress import track
from kummergen.driver.profiles import load_profile
from kummergen.targets import TARGET_NAMES, target_folder

ONE = ("generate", "--target", "cortex-m0", "--profile", "small", "--out")
PROFILE = """format: 1
flash: 40000
inline: true
fuse: false
inversion: power
keccak: compact
table:
  teeth: 4
  tables: 2
"""


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}


@pytest.mark.slow
def test_generate_refreshes_only_its_own_files(tmp_path):
    folder = tmp_path / "cortex-m0/small"
    assert "kummer_field.S" in refusal(*ONE, tmp_path, "--check", status=1)
    assert not folder.exists()
    output(*ONE, tmp_path)
    fresh = contents(folder)
    assert fresh == {name: text.encode() for name, text in built("cortex-m0").files.items()}
    (folder / "kummer_field.S").rename(folder / "kummer_old.S")
    (folder / "notes.txt").write_text("mine")
    output(*ONE, tmp_path)
    assert contents(folder) == fresh | {"notes.txt": b"mine"}
    assert "none changed" in output(*ONE, tmp_path, "--check")


def test_wrong_calls(tmp_path):
    (tmp_path / "file").write_text("mine")
    assert ", ".join(TARGET_NAMES) in refusal("generate", "--target", "z80")
    assert "tiny, small, fast" in refusal("generate", "--profile", "huge")
    assert "cannot read" in refusal("generate", "--profile", tmp_path / "none.yaml")
    assert "not a folder" in refusal(*ONE, tmp_path / "file/out")
    assert "go together" in refusal("report", "--prime", "7")


def test_a_failed_write_leaves_the_folder_whole(tmp_path, monkeypatch):
    write_folder(tmp_path, {"a.S": "old", "b.S": "old", "gone.S": "old"})
    before, replace = contents(tmp_path), Path.replace

    def full_disk(source, target):
        if source.name.startswith("new") and target.name == "b.S":
            raise OSError(28, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_folder(tmp_path, {"a.S": "new", "sub/c.S": "new", "b.S": "new"}, ["gone.S"])
    assert contents(tmp_path) == before
    assert len(list(tmp_path.iterdir())) == 3


def test_a_link_or_a_pipe_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write_file(tmp_path / "link", "text")
    assert (tmp_path / "real").read_text() == "text"
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(tmp_path / "pipe", "text")
        assert reader.read() == b"text"


def test_a_failed_roll_back_loses_nothing(tmp_path, monkeypatch):
    write_folder(tmp_path, {"a.S": "old"})
    replace = Path.replace

    def failing_disk(source, target):
        if target.name == "a.S":
            raise OSError(5, "Input/output error")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing_disk)
    with pytest.raises(InputError, match="are kept"):
        write_folder(tmp_path, {"a.S": "new"})
    assert [path.read_text() for path in tmp_path.rglob("*a.S")] == ["old"]


def profile_from(tmp_path, content):
    (path := tmp_path / "mine.yaml").write_bytes(content)
    return load_profile("avr", read_source(path))


@pytest.mark.parametrize(
    "content",
    [
        PROFILE.replace("\n", "\r\n").encode("utf-8-sig"),
        PROFILE.encode("utf-16"),
        PROFILE.upper().encode(),
        PROFILE.replace("40000", "0x9C40").replace("4\n", "'4'\n").encode(),
        PROFILE.replace("40000", "040_000").replace("true", "Yes").replace("  ", "\t").encode(),
    ],
)
def test_profiles_as_people_save_them(tmp_path, content):
    profile = profile_from(tmp_path, content)
    assert profile == profile_from(tmp_path, PROFILE.encode())
    assert (profile.flash, profile.inline, profile.table) == (40000, True, TableShape(4, 2))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("flash: 40000", "flash: [4", r"yaml:3: malformed YAML"),
        ("flash: 40000", "flash: 40 kB", r"yaml:2: flash: '40 kB' is not an integer"),
        ("flash: 40000", "flush: 1", r"yaml:2: flush: unknown key"),
        ("flash: 40000", "", r"flash: missing"),
        ("fuse: false", "inline: no", r"yaml:4: inline: given twice"),
        ("format: 1", "format: 2", r"reads up to 1"),
        ("teeth: 4", "teeth: 40", r"yaml:8: teeth: expected 2 to 8"),
        (PROFILE, "", r"key: value"),
    ],
)
def test_bad_profiles(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        profile_from(tmp_path, PROFILE.replace(old, new).encode())


def test_tune_writes_a_profile_that_is_seeded_and_quicker(tmp_path):
    path, package = tmp_path / "tuned.yaml", target_folder("cortex-m0") / "tuning.json"
    (source := tmp_path / "f.py").write_text(
        "from kummergen import *\n@formula\n"
        "def f(x: Fe, y: Fe):\n    return repeat(9, (x, y, x, y), lambda p: hadamard(*p))\n"
    )
    options = ("--target", "cortex-m0", "--formulas", source, "--prime", "2**127 - 1")
    tune, shipped = ("tune", *options, "--profile=fast", "--out", path), package.read_bytes()

    def cycles():
        report = json.loads(output("report", *options, "--profile", path, "--format", "json"))
        return report["builds"][0]["functions"][0]["cycles"]

    output(*tune, "--trials=0", "--restart")
    untuned = cycles()
    summary = output(*tune, "--trials=6", "--seed=1")
    saved = path.read_text()
    assert cycles() < untuned and f"take {cycles():,} cycles" in summary
    output(*tune, "--trials=6", "--seed=1")
    assert path.read_text() == saved and package.read_bytes() == shipped
    path.write_text(saved.replace("cortex-m0", "cortex-m9"))
    assert "its target must be one of" in refusal("report", *options, "--profile", path)


def test_tune_keeps_a_file_that_is_no_profile(tmp_path):
    (path := tmp_path / "notes.yaml").write_text("mine: 1\n")
    assert "is a profile" in refusal("tune", "--target=avr", "--out", path)
    assert "needs --target" in refusal("tune", "--out", tmp_path / "new.yaml")
    assert path.read_text() == "mine: 1\n"


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(is_terminal, monkeypatch):
    ours, theirs = pty.openpty() if is_terminal else os.pipe()
    monkeypatch.setenv("TERM", "xterm")
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)
    with os.fdopen(theirs, "w", encoding="utf-8") as stream, redirect_stderr(stream):
        assert list(track("ab", lambda item: f"doing {item}")) == ["a", "b"]
        print("end", file=stream)
    shown = b""
    while b"end" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    assert (b"doing b" in shown) == is_terminal
