"""The `modeshift` command. Each subcommand imports what it needs when it runs, so that help is instant."""

import atexit
import gc
from typing import Any

import click

from modeshift.errors import Cancelled, InputError, ServerError
from modeshift_cli.export import export
from modeshift_cli.inspect import inspect
from modeshift_cli.manage import manage
from modeshift_cli.plugins import plugins
from modeshift_cli.predict import predict
from modeshift_cli.remote import remote
from modeshift_cli.run import run
from modeshift_cli.serve import serve
from modeshift_cli.worker import worker


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from error
        except (ServerError, Cancelled) as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if not error.filename:
                raise
            raise BadInput(f"Cannot use '{error.filename2 or error.filename}': {error.strerror}.") from error


@click.group(
    cls=Commands,
    commands=[serve, worker, manage, plugins, inspect, run, predict, export, remote],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="modeshift")
def main() -> None:
    """Validated dynamic models of industrial processes, for every operating mode."""
    # Importing numba makes many objects that last; walking them, now and at exit, is a quarter of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
