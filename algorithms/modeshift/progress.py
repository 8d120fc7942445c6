"""Progress, shown on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def shown() -> Iterator[Callable[[float, str], None]]:
    """A `progress(share, message)` function: a bar on a terminal or in a notebook; elsewhere, a line for each stage."""
    from tqdm import tqdm

    live, stage = sys.stderr.isatty() or "ipykernel" in sys.modules, ""
    with tqdm(total=1, bar_format="{percentage:3.0f}% {bar:20} {elapsed} {desc}", leave=False, disable=not live) as bar:

        def progress(share: float, message: str) -> None:
            nonlocal stage
            if live:
                bar.n = min(share, 1)
                bar.set_description_str(message)
            elif message != stage:
                print(f"{share:4.0%} {message}", file=sys.stderr, flush=True)
            stage = message

        yield progress
