import pytest

from modeshift_server.jobs.services import submit_job
from modeshift_server.jobs.worker import Caretaker
from modeshift_server.teams.models import User


@pytest.mark.slow  # It imports every plugin.
def test_the_page_shows_workers_queues_and_plugins_but_no_job(browse, team, editor):
    operator = browse(User.objects.create_superuser("operator"))
    assert "No worker is running" in operator.get("/operations/").text
    submit_job("any", team=team, by=editor, title="A secret recipe")
    Caretaker("kiln-host/1", slots=0).make_round()
    page = operator.get("/operations/")
    assert [(queue["team__name"], queue["queued"]) for queue in page.context["queues"]] == [("Process", 1)]
    assert "kiln-host/1" in page.text
    assert "<code>arx</code>" in page.text
    assert "secret recipe" not in page.text
