"""`kummergen export`"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from kummergen.build import DEFAULT_PREFIX, FEATURES
from kummergen.cli.options import build_options, requests
from kummergen.cli.progress import track
from kummergen.errors import InputError
from kummergen.export import LAYOUTS, arrange, requests_for, write_export
from kummergen.pipeline import build
from kummergen.targets import TARGET_NAMES


@click.command("export")
@build_options
@click.option("--out", required=True, metavar="DIR", help="The folder to make or refresh.")
@click.option(
    "--layout",
    type=click.Choice(list(LAYOUTS), case_sensitive=False),
    default="flat",
    show_default=True,
    help="arduino and platformio hold all targets, and need no --target.",
)
@click.option("--prefix", default=DEFAULT_PREFIX, metavar="NAME", help="Of symbols and files.")
@click.option("--features", metavar="LIST", help=f"Some of {','.join(FEATURES)}; by default, all.")
@click.option("--force", is_flag=True, help="Overwrite files that were edited.")
def command(
    out: str, layout: str, prefix: str, features: str | None, force: bool, **options: str | None
) -> None:
    """Writes a self-contained folder to vendor into a project."""
    if not out:
        raise InputError("--out is empty: name a folder")
    if options["target"] is None and not LAYOUTS[layout].holds_all_targets:
        raise InputError(f"the layout {layout} needs --target: one of {', '.join(TARGET_NAMES)}")
    [request] = requests(**options, targets=TARGET_NAMES[:1], profiles=["small"])
    request = replace(request, prefix=prefix, features=_features(features))
    wanted = requests_for(layout, request)
    export = arrange(layout, [build(r) for r in track(wanted, lambda r: f"Building {r.target}")])
    removed = write_export(Path(out), export, force)
    for path in removed:
        click.echo(f"Removed the stale {path}")
    click.echo(f"Exported to {click.format_filename(out)}; its README.md says how to build it.")


def _features(text: str | None) -> tuple[str, ...] | None:
    if text is None:
        return None
    names = text.lower().replace(",", " ").split()
    for name in names or [""]:
        if name not in FEATURES:
            raise InputError(f"--features: {name!r} is not one of {', '.join(FEATURES)}")
    return tuple(feature for feature in FEATURES if feature in names)
