import io
import json
import os
import zipfile

import pytest
from django.apps import apps
from django.core import serializers
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from modeshift_server.datasets.uploads import upload
from modeshift_server.jobs.services import submit_job
from modeshift_server.teams.models import Team, User
from modeshift_server.upkeep.backup import MANIFEST
from modeshift_server.upkeep.files import stored_keys
from tests.exports import as_upload, small_log

pytestmark = pytest.mark.django_db(transaction=True)


def manage(*arguments):
    return call_command(*map(str, arguments), stdout=io.StringIO())


def everything():
    rows = [row for model in apps.get_models() for row in model._base_manager.order_by("pk")]
    return serializers.serialize("python", rows), {key: default_storage.open(key).read() for key in stored_keys()}


@pytest.fixture
def backup(team, editor, tmp_path):
    upload([as_upload(small_log())], team=team, by=editor)
    submit_job("later", team=team, by=editor, title="Ünïcode\u2028\n", payload={"nested": [1.5, None, {"a": "b"}]})
    manage("backup", tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def empty_site(settings, folder):
    call_command("flush", interactive=False)
    settings.MEDIA_ROOT = folder


def test_a_restore_gives_back_every_row_and_file(backup, settings, tmp_path):
    before = everything()
    empty_site(settings, tmp_path / "new")
    manage("restore", backup)
    assert everything() == before
    assert Team.objects.create(name="Next", slug="next").pk > User.objects.get().memberships.get().team_id
    assert backup.stat().st_mode & 0o077 == 0


def test_nothing_is_overwritten(backup, settings):
    with pytest.raises(CommandError, match="exists already"):
        manage("backup", backup)
    with pytest.raises(CommandError, match="has data already"):
        manage("restore", backup)
    empty_site(settings, settings.MEDIA_ROOT)
    (settings.MEDIA_ROOT / next(stored_keys())).write_text("another site's file")
    with pytest.raises(CommandError, match="holds a different file"):
        manage("restore", backup)


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b[:70] + b"\xff" * 9 + b[79:], lambda b: b""])
def test_a_damaged_backup_restores_nothing(backup, settings, tmp_path, damage):
    backup.write_bytes(damage(backup.read_bytes()))
    empty_site(settings, tmp_path / "new")
    with pytest.raises(CommandError, match="damaged"):
        manage("restore", backup)
    assert (User.objects.count(), list(stored_keys())) == (0, [])


def test_a_backup_from_a_later_release_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "later.zip", "w") as archive:
        archive.writestr(MANIFEST, json.dumps({"version": "9.0", "migrations": [["teams", "0099_later"]]}))
    with pytest.raises(CommandError, match=r"later release, 9\.0"):
        manage("restore", tmp_path / "later.zip")


def test_a_backup_says_when_a_file_is_missing(backup, tmp_path):
    default_storage.delete(key := next(stored_keys()))
    with pytest.raises(CommandError, match=key):
        manage("backup", tmp_path / "second.zip")


def test_clean_up_deletes_only_old_files_that_nothing_names(team, editor):
    upload([as_upload(small_log())], team=team, by=editor)
    in_use = set(stored_keys())
    orphan = default_storage.save("jobs/1/1/model.msm", ContentFile(b"old"))
    for key in stored_keys():
        os.utime(default_storage.path(key), (0, 0))
    young = default_storage.save("datasets/being-uploaded", ContentFile(b"new"))
    manage("clean_up")
    assert default_storage.exists(orphan)
    manage("clean_up", "--delete")
    assert set(stored_keys()) == {*in_use, young}
