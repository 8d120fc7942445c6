"""Backups: one zip with every table as JSON lines, and every file in use.

It suits any database and storage, so restoring is also how a site moves. It names the migrations that its tables had,
so a later release restores it by migrating to that point, loading, and migrating on.
"""

import base64
import hashlib
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Field, Model

from modeshift.errors import InputError
from modeshift_server.teams.models import User
from modeshift_server.upkeep.files import keys_in_use

MANIFEST = "modeshift-backup.json"
TRANSIENT = {"sessions.Session", "jobs.Worker"}
Migration = tuple[str, str]


def back_up(path: Path) -> list[str]:
    """Write a backup, also of a running site. Returns the keys of any files that rows name but the storage lacks."""
    if path.exists():
        raise InputError(f"{path} exists already.")
    executor = MigrationExecutor(connection)
    migrations = sorted(executor.loader.applied_migrations)
    if not migrations:
        raise InputError("This site has no data. Is --home, or MODESHIFT_HOME, the right folder?")
    if unknown := set(migrations) - set(executor.loader.graph.nodes):
        raise InputError(f"The database is from a later release: it has the migration {'.'.join(min(unknown))}.")
    models = _models(executor, migrations)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(MANIFEST, json.dumps({"version": version("modeshift"), "migrations": migrations}))
            with _snapshot():
                for model in models:
                    _write_table(archive, model)
                keys = keys_in_use(models)
            missing = [key for key in sorted(keys) if not _write_file(archive, key)]
        with draft.open("rb+") as finished:
            os.fsync(finished)
        draft.rename(path)
    return missing


def restore(path: Path) -> None:
    """Load a backup into a site that has no users. A restore that fails leaves it so, and can be repeated."""
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise InputError("This site has data already. Restore into an empty home or an empty database.")
    if not _is_whole(path):
        raise InputError(f"{path} is not a Modeshift backup, or it is damaged.")
    with ZipFile(path) as archive:
        _load(archive)
    call_command("migrate", verbosity=0)


def _is_whole(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return MANIFEST in archive.namelist() and archive.testzip() is None
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        return False


def _load(archive: ZipFile) -> None:
    manifest = json.loads(archive.read(MANIFEST))
    migrations = [(app, name) for app, name in manifest["migrations"]]
    executor = MigrationExecutor(connection)
    if not set(migrations) <= set(executor.loader.graph.nodes):
        raise InputError(f"The backup is from a later release, {manifest['version']}. Upgrade Modeshift first.")
    if not set(executor.loader.applied_migrations) <= set(migrations):
        raise InputError("This database has newer tables than the backup. Restore into one with no tables.")
    executor.migrate(list(dict(migrations).items()))  # The last of each app, since their names are numbered.

    for name in archive.namelist():
        if name.startswith("files/") and not name.endswith("/"):
            _read_file(archive, name)
    models = _models(executor, migrations)
    with transaction.atomic(), connection.cursor() as cursor:  # Foreign keys are checked at the end.
        for model in models:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        for model in models:
            _read_table(archive, model)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _models(executor: MigrationExecutor, migrations: list[Migration]) -> list[type[Model]]:
    """The tables as they are after these migrations."""
    models = executor.loader.project_state(migrations).apps.get_models(include_auto_created=True)
    return [model for model in models if not model._meta.proxy and model._meta.label not in TRANSIENT]


def _columns(model: type[Model]) -> list[Field]:
    return sorted((field for field in model._meta.concrete_fields if not field.generated), key=lambda f: f.attname)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Read every table as of one moment. Unlike `atomic`, this holds up no writer on SQLite."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _as_text(value: object) -> str:
    """What `Field.to_python` reads back, for the values that JSON lacks."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _write_table(archive: ZipFile, model: type[Model]) -> None:
    rows = model._base_manager.order_by("pk").values(*(field.attname for field in _columns(model)))
    with archive.open(f"tables/{model._meta.db_table}.jsonl", "w", force_zip64=True) as table:
        for row in rows.iterator(200):
            table.write(json.dumps(row, default=_as_text).encode() + b"\n")


def _read_table(archive: ZipFile, model: type[Model]) -> None:
    """Insert by SQL: through the models, fields that stamp the time would change."""
    columns, quote = _columns(model), connection.ops.quote_name
    names = ", ".join(quote(str(field.column)) for field in columns)
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({', '.join(['%s'] * len(columns))})"

    def values(row: dict) -> list:
        held = [(field, row[field.attname]) for field in columns]
        return [None if v is None else field.get_db_prep_save(field.to_python(v), connection) for field, v in held]

    with archive.open(f"tables/{model._meta.db_table}.jsonl") as table, connection.cursor() as cursor:
        while lines := table.readlines(2**22):
            cursor.executemany(insert, [values(json.loads(line)) for line in lines])


def _write_file(archive: ZipFile, key: str) -> bool:
    try:
        source = default_storage.open(key)
    except FileNotFoundError:
        return False
    with source, archive.open(f"files/{key}", "w", force_zip64=True) as target:
        shutil.copyfileobj(source, target)
    return True


def _read_file(archive: ZipFile, name: str) -> None:
    key = name.removeprefix("files/")
    with archive.open(name) as source:
        if not default_storage.exists(key):
            default_storage.save(key, File(source))
            return
        with default_storage.open(key) as present:  # As when only the database moves.
            if _digest(present) != _digest(source):
                raise InputError(f"The storage holds a different file named {key}. Restore into empty storage.")


def _digest(file: Any) -> bytes:
    return hashlib.file_digest(file, "sha256").digest()
