"""Which stored files are in use. Every storage key is held in some model's FileField."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.apps import apps
from django.core.files.storage import default_storage
from django.db.models import FileField, Model
from django.utils import timezone

# Files are stored before the row that names them commits, so a young one may be about to be used.
ORPHAN_AGE = timedelta(days=1)


def keys_in_use(models: Iterable[type[Model]]) -> set[str]:
    return {
        key
        for model in models
        for field in model._meta.concrete_fields
        if isinstance(field, FileField)
        for key in model._base_manager.values_list(field.name, flat=True)
        if key
    }


def stored_keys(folder: str = "") -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:  # Nothing has been stored there yet.
        return
    yield from (folder + name for name in files)
    for name in folders:
        yield from stored_keys(f"{folder}{name}/")


def orphans() -> list[str]:
    """Old files that no row names, as a killed upload or a lost attempt leaves."""
    unnamed = set(stored_keys()) - keys_in_use(apps.get_models())
    return sorted(key for key in unnamed if default_storage.get_modified_time(key) < timezone.now() - ORPHAN_AGE)
