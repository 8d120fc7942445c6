"""`modeshift worker`: run jobs."""

import sys
from pathlib import Path

import click

from modeshift_cli.manage import home_option, load_django


@click.command()
@home_option
@click.option("--slots", type=click.IntRange(1, 256), help="Jobs to run at once. Default: half the cores, at least 2.")
def worker(home: Path | None, slots: int | None) -> None:
    """Run a worker alone. When stopped, it hands its running jobs back to the queue."""
    load_django(home)
    from django.conf import settings

    from modeshift_server.jobs.worker import run_worker

    sys.exit(run_worker(slots or settings.WORKER_SLOTS))


if __name__ == "__main__":
    worker()
