import pytest
from django.core.management import CommandError, call_command

from modeshift_server.datasets.models import Dataset
from modeshift_server.jobs.models import Job
from modeshift_server.modes.models import Mode


@pytest.mark.slow
def test_the_demo_loads_once_and_says_that_it_is_simulated(admin):
    admin.is_superuser = True
    admin.save()
    call_command("demo")
    counts = [rows.objects.count() for rows in (Dataset, Mode, Job)]
    call_command("demo")

    assert [rows.objects.count() for rows in (Dataset, Mode, Job)] == counts and all(counts)
    assert Mode.objects.filter(name__startswith="Mach").count() == 8
    assert not Dataset.objects.filter(simulated=False).exists()


def test_the_demo_needs_an_operator(db):
    with pytest.raises(CommandError, match="operator"):
        call_command("demo")
