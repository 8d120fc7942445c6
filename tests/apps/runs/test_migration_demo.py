import pytest

from modeshift_server.demo import migration, wind_tunnel
from modeshift_server.registry.models import RegisteredModel
from modeshift_server.runs.matrix import Matrix


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_the_demo_migrates_its_network_and_then_scores_every_mode(team, admin, work):
    wind_tunnel.load(team, admin)
    migration.load(team, admin)
    work()
    matrix = Matrix.of_model(RegisteredModel.objects.get(), team)
    assert not matrix.missing and not matrix.waiting
    migrated = [cell for cell in matrix.cells if cell.state == "own" and cell.version.parent]
    assert [cell.mode.name for cell in migrated] == ["Mach 0.8", "Mach 0.9"]
    assert all(cell.fit > 40 for cell in migrated)
