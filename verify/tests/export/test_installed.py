"""kummergen as a user gets it: installed elsewhere, with no checkout in reach."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from builds import CHECKOUT, TARGETS, contents
from known_answers import DH

from kummergen.verify.sim import Buffer, link, load

pytestmark = pytest.mark.slow
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
MAIN = """
#include <stdio.h>
#include "kummer.h"
int main(void) {
    uint8_t pub[48], secret[32] = {%s};
    int result = kummer_dh_public(pub, secret);
    for (int i = 0; i < 48; i++) printf("%%02x", pub[i]);
    return result;
}
"""


class User:
    """A shell with a new virtual environment on its path."""

    def __init__(self, home):
        self.home = home
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        self.environment.pop("KUMMERGEN_JOBS", None)
        self.environment["PATH"] = f"{home / 'venv/bin'}{os.pathsep}{os.environ['PATH']}"
        self.run(sys.executable, "-m", "venv", "venv")

    def run(self, *command, folder=None):
        done = subprocess.run(
            [*map(str, command)],
            cwd=folder or self.home,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
            check=False,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    def follow_readme(self, example):
        folder = self.home / example
        shutil.copytree(self.home / "source/examples" / example, folder)
        [script] = re.findall(r"```sh\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
        return self.run("sh", "-e", "-c", script, folder=folder)


def assert_committed_bytes(user, target, profile, out):
    committed = contents(CHECKOUT / "generated" / target / profile)
    assert committed
    user.run("kummergen", "export", "--target", target, "--profile", profile, "--out", out)
    exported = contents(out)
    assert [name for name in committed if exported.get(name) != committed[name]] == []


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """With kummergen installed from a wheel, and a git repository of its files in `source`."""
    user = User(tmp_path_factory.mktemp("user"))
    source = user.home / "source"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in user.run(*listing, folder=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, source / name)
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot", "--no-gpg-sign"]):
        user.run(*GIT, *step, folder=source)
    user.run("pip", "wheel", "-q", "--no-deps", "-w", "wheels", source)
    user.run("pip", "install", "-q", "--no-compile", *(user.home / "wheels").iterdir())
    return user


def test_only_one_name_is_installed(user):
    files = user.run("pip", "show", "--files", "kummergen").split("Files:")[1].split()
    assert {re.split("[-/]", name)[0] for name in files if "/bin/" not in name} == {"kummergen"}


def test_generate_gives_the_committed_bytes(user, tmp_path):
    """The exports below cover the other targets."""
    user.run("kummergen", "generate", "--target=cortex-m4", "--out", tmp_path)
    made, committed = (contents(f / "cortex-m4") for f in (tmp_path, CHECKOUT / "generated"))
    assert {name.split("/")[0] for name in made} == {"tiny", "small", "fast"}
    assert [name for name in made | committed if made.get(name) != committed.get(name)] == []


@pytest.mark.parametrize("target", TARGETS)
def test_the_flat_layout_runs(user, target, tmp_path):
    assert_committed_bytes(user, target, "small", tmp_path)
    result = load(link(target, tmp_path)).call("kummer_dh_public", Buffer(48), DH[0]["secret"])
    assert result.buffers[0] == DH[0]["public"]


def test_the_cmake_layout_runs_on_the_host(user, tmp_path):
    options = ["--target=c", "--layout=cmake", "--features=dh"]
    user.run("kummergen", "export", *options, "--out", tmp_path / "third party")
    (tmp_path / "main.c").write_text(MAIN % ", ".join(map(str, DH[0]["secret"])))
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
        'add_subdirectory("third party" kummer)\n'
        "add_executable(app main.c)\ntarget_link_libraries(app kummer::kummer)\n"
    )
    user.run("cmake", "-B", "build", folder=tmp_path)
    user.run("cmake", "--build", "build", folder=tmp_path)
    assert user.run(tmp_path / "build/app") == DH[0]["public"].hex()


def test_the_uno_example(user):
    log = user.follow_readme("uno")
    assert "a frame is lost" in log and "a frame is damaged" in log
    assert "OK: it obeys a signed command" in log and log.count("OK: it recovers") == 2
    assert int(re.search(r"(\d+) bytes of RAM were never used", log)[1]) >= 400


def test_the_boot_example(user):
    verdicts = re.findall(
        r"image (?:accepted|rejected|too old)|exit status \d+", user.follow_readme("m0-boot")
    )
    assert verdicts == [
        "image accepted",
        "image rejected",
        "exit status 1",
        "image too old",
        "exit status 3",
    ]
    pair = [(user.home / "m0-boot" / name).read_bytes() for name in ("slot.bin", "changed.bin")]
    assert sum((a ^ b).bit_count() for a, b in zip(*pair, strict=True)) == 1


def test_keys_work_at_once_and_with_no_compiler(user, tmp_path):
    bare = ["env", "PATH=", f"KUMMERGEN_CACHE={tmp_path}/cache", user.home / "venv/bin/kummergen"]
    assert "kummer-sign-public" in user.run(*bare, "key", "new", "sign", tmp_path / "a.key")
    assert not (tmp_path / "cache").exists()


def test_the_vectors_are_installed(user):
    paths = user.run("kummergen", "vectors").splitlines()
    assert any(path.endswith("protocol.json") and "site-packages" in path for path in paths)


def test_bench_brings_its_simulators(user):
    for target in ("avr", "cortex-m0"):
        options = [f"--target={target}", "--profile=small", "--curve=gaudry-schost-twist"]
        assert "kummer_dh_shared" in user.run("kummergen", "bench", *options)


def test_an_install_from_git_gives_the_committed_bytes(user, tmp_path):
    user.run("pip", "uninstall", "-qy", "kummergen")
    user.run("pip", "install", "-q", f"git+{(user.home / 'source').as_uri()}")
    assert_committed_bytes(user, "cortex-m0", "fast", tmp_path / "export")
