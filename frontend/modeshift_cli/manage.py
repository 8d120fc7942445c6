"""`modeshift manage`: Django's commands."""

import os
from pathlib import Path

import click

home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the database, files and keys. Default: $MODESHIFT_HOME, or ~/.modeshift.",
)


def load_django(home: Path | None) -> None:
    """Set Django up, through the environment, so that the processes started from here get the same settings."""
    import django
    from django.core.exceptions import ImproperlyConfigured

    if home:
        os.environ["MODESHIFT_HOME"] = str(home.resolve())
    os.environ["DJANGO_SETTINGS_MODULE"] = "modeshift_server.settings"
    try:
        django.setup()
    except (ImproperlyConfigured, OSError) as error:
        raise click.UsageError(str(error)) from error


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@home_option
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(home: Path | None, arguments: tuple[str, ...]) -> None:
    """Run one of the server's management commands."""
    from django.core.management import execute_from_command_line

    load_django(home)
    execute_from_command_line(["modeshift manage", *arguments])
