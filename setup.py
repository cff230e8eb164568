"""Maps the repository's top-level folders into the one import name `kummergen`."""

from pathlib import Path

from setuptools import setup

FOLDERS = {
    "kummergen": "gen",
    "kummergen.verify": "verify",
    "kummergen.templates": "templates",
    "kummergen.runtime": "runtime",
}


def packages() -> list[str]:
    return [
        ".".join((name, *folder.relative_to(root).parts))
        for name, root in FOLDERS.items()
        for folder in (Path(root), *sorted(Path(root).rglob("*")))
        if folder.is_dir() and not {"tests", "__pycache__"} & set(folder.parts)
    ]


setup(package_dir=FOLDERS, packages=packages(), package_data={"": ["*.*"]})
