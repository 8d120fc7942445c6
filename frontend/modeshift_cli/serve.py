"""`modeshift serve`: prepare the database, then run the site and a worker."""

import ipaddress
import os
import shlex
import signal
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from modeshift_cli.manage import home_option, load_django

WEB_THREADS = 8


@click.command()
@click.option("--demo", is_flag=True, help="Load simulated plants and fit first models.")
@home_option
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes any free port.")
@click.option("--worker/--no-worker", default=True, help="Whether to run a worker beside the site.")
def serve(demo: bool, home: Path | None, host: str, port: int, worker: bool) -> None:
    """Run the site and a worker, until Ctrl-C."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        listener = running.enter_context(_listen(host, port))
        _name_site(listener)
        load_django(home)
        from django.conf import settings

        from modeshift_cli.keeper import Keeper

        _prepare(demo)
        if worker:
            running.enter_context(Keeper("worker", [sys.executable, "-Pm", "modeshift_cli.worker"]))
        if settings.PRODUCTION:
            running.enter_context(Keeper("web server", _gunicorn(listener), pass_fds=(listener.fileno(),)))
            _announce()
            while True:
                signal.pause()
        _run_waitress(listener)


def _listen(host: str, port: int) -> socket.socket:
    """Take the port first, so that a busy one is reported before anything has changed."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise click.UsageError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from error


def _name_site(listener: socket.socket) -> None:
    """Unless the operator has named the site, let it answer at the addresses that it listens on."""
    import psutil

    if "MODESHIFT_URL" in os.environ:
        return
    host, port = listener.getsockname()[:2]
    names = [host]
    if ipaddress.ip_address(host).is_unspecified:
        cards = psutil.net_if_addrs().values()
        names = [socket.gethostname(), *(a.address for card in cards for a in card if a.family == listener.family)]
    names = [f"[{name}]" if ":" in name else name for name in names]
    os.environ["MODESHIFT_URL"] = f"http://{names[0]}:{port}"
    os.environ.setdefault("MODESHIFT_ALLOWED_HOSTS", ",".join(names))


def _prepare(demo: bool) -> None:
    from django.conf import settings
    from django.core.management import call_command
    from django.db import OperationalError, connection

    from modeshift_server.jobs.broker import empty_embedded_broker
    from modeshift_server.teams.operators import create_first_admin

    try:
        call_command("migrate", verbosity=0)
    except OperationalError as error:
        raise click.ClickException(f"Cannot use the database: {error}") from error
    empty_embedded_broker()
    chosen = os.environ.get("MODESHIFT_ADMIN_PASSWORD")
    if (password := create_first_admin(chosen)) and not chosen:
        click.echo(f"Sign in as admin with the password {password}")
        command = ["modeshift", "manage", "--home", str(settings.HOME), "changepassword", "admin"]
        click.echo(f"It is shown only now. Should you lose it, run: {shlex.join(command)}")
    if demo:
        call_command("demo")
    connection.close()


def _announce() -> None:
    from django.conf import settings

    click.echo(f"Modeshift is at {settings.SITE_URL}/ (home: {settings.HOME}). Ctrl-C stops it.")


def _run_waitress(listener: socket.socket) -> None:
    import waitress
    from django.conf import settings

    from modeshift_server.wsgi import application

    server = waitress.create_server(
        application,
        sockets=[listener],
        threads=WEB_THREADS,
        connection_limit=500,
        recv_bytes=2**18,  # In the default steps of 8 kB, taking a large upload costs twice the CPU time.
        asyncore_use_poll=True,
        max_request_body_size=settings.MAX_UPLOAD_BYTES,
        clear_untrusted_proxy_headers=False,  # The settings decide whether a proxy is believed.
    )
    _announce()
    server.run()


def _gunicorn(listener: socket.socket) -> list[str]:
    from django.conf import settings

    return [
        *(sys.executable, "-Pm", "gunicorn", "modeshift_server.wsgi", f"--bind=fd://{listener.fileno()}"),
        *(f"--workers={settings.WEB_PROCESSES}", f"--threads={WEB_THREADS}", "--graceful-timeout=5"),
        *("--preload", "--no-control-socket", "--log-level=warning"),
        "--keep-alive=130",  # Longer than proxies and clients keep an idle connection, or a request could meet its end.
    ]
