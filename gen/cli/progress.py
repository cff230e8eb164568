"""Progress on a terminal, and silence anywhere else."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

T = TypeVar("T")


def track(items: Iterable[T], label: Callable[[T], str], total: int | None = None) -> Iterator[T]:
    """Yields the items under a bar on standard error. Give `total` to keep `items` lazy."""
    if total is None:
        items = list(items)
        total = len(items)
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    hidden = not console.is_terminal
    with Progress(
        *columns, console=console, transient=True, disable=hidden, redirect_stdout=False
    ) as progress:
        task = progress.add_task("", total=total)
        for item in items:
            progress.update(task, description=label(item))
            yield item
            progress.advance(task)
