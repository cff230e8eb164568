"""A plugin that lets a long run of the tests be stopped, and go on later."""

import hashlib
from collections import defaultdict

import pytest


def fingerprint(root, paths):
    parts = ((str(path.relative_to(root)), path.read_bytes()) for path in sorted(paths))
    return hashlib.sha256(b"".join(repr(part).encode() for part in parts)).hexdigest()[:8]


class Resuming:
    """Lists each test that passes, with its seconds, and skips those that are listed.

    A line holds while neither the test's own file changes, nor any of `files` that has no tests.
    """

    def __init__(self, config, path, files):
        self.config, self.path, self.seconds = config, path, defaultdict(float)
        self.passing, root = set(), config.rootpath
        tests = {file for file in files if file.match("test_*.py")}
        shared = fingerprint(root, set(files) - tests)
        self.keys = {str(f.relative_to(root)): shared + fingerprint(root, [f]) for f in tests}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def key(self, name):
        return self.keys.get(name.partition("::")[0])

    def pytest_collection_modifyitems(self, items):
        rows = (line.split("\t") for line in self.path.read_text().splitlines())
        passed = {row[2] for row in rows if len(row) == 3 and row[0] == self.key(row[2])}
        for item in items:
            if item.nodeid in passed:
                item.add_marker(pytest.mark.skip(reason="passed earlier"))

    def pytest_runtest_logreport(self, report):
        if hasattr(self.config, "workerinput"):
            return  # the process that started this one gets every report too
        name = report.nodeid
        self.seconds[name] += report.duration
        if report.failed:  # pytest itself would show it only when the whole run has ended
            terminal = self.config.get_terminal_writer()
            terminal.write(f"\nFAILED {name}\n{report.longreprtext}\n", flush=True)
        elif report.when == "call" and report.passed:
            self.passing.add(name)
        elif report.when == "teardown" and name in self.passing:
            with self.path.open("a") as file:
                print(self.key(name), f"{self.seconds[name]:.2f}", name, sep="\t", file=file)
