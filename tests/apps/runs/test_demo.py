import pytest
from django.core.management import CommandError, call_command

from modeshift_server.datasets.models import Dataset
from modeshift_server.jobs.models import Job
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import RegisteredModel
from modeshift_server.runs.matrix import Matrix
from modeshift_server.streams.models import Stream


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_the_demo_loads_once_is_marked_as_simulated_and_leads_on_to_migrations_and_streams(team, admin, work):
    admin.is_superuser = True
    admin.save()
    call_command("demo")
    counts = [rows.objects.count() for rows in (Dataset, Mode, Job)]
    call_command("demo")

    assert [rows.objects.count() for rows in (Dataset, Mode, Job)] == counts and all(counts)
    assert Mode.objects.filter(name__startswith="Mach").count() == 8
    assert not Dataset.objects.filter(simulated=False).exists()

    work()
    assert set(Job.objects.values_list("state", flat=True)) == {"succeeded"}
    matrix = Matrix.of_model(RegisteredModel.objects.get(name="Wind tunnel"), team)
    assert not matrix.missing and not matrix.waiting
    migrated = [cell for cell in matrix.cells if cell.state == "own" and cell.version.parent]
    assert [cell.mode.name for cell in migrated] == ["Mach 0.8", "Mach 0.9"]
    assert all(cell.fit > 40 for cell in migrated)
    assert [0 < stream.received < stream.replay_rows for stream in Stream.objects.all()] == [True, True]


def test_the_demo_needs_an_operator(db):
    with pytest.raises(CommandError, match="operator"):
        call_command("demo")
