"""What is deleted is gone, files and plots too; what a version depends on stays."""

import pytest

from modeshift.errors import InputError
from modeshift_server.datasets import services as datasets
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.jobs import lifecycle, queue
from modeshift_server.jobs.models import Job, State
from modeshift_server.jobs.services import cancel_job, delete_job
from modeshift_server.registry.models import ModelVersion
from modeshift_server.registry.services import delete_model
from modeshift_server.runs.batches import start_batch
from modeshift_server.runs.services import Order, run_again, start_run
from modeshift_server.streams.services import delete_stream, start_stream
from modeshift_server.teams import storage
from modeshift_server.teams.sharing import share
from modeshift_server.upkeep.files import stored_keys
from tests.fitted import add_data, add_version, plant

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_fit_goes_only_after_its_version_and_then_with_its_data(api, team, editor, work):
    data = add_data(editor)
    fit = start_run(Order("arx", [data], ["u"], ["y"]), team=team, by=editor)
    client, url = api(editor), f"/api/v1/jobs/{fit.pk}/"
    assert "Cancel it first" in client.delete(url).json()["detail"]
    with pytest.raises(InputError, match=f"used by job '{fit}'"):
        datasets.delete(DatasetVersion.objects.get().dataset, by=editor)
    work()

    assert client.delete(url).json()["detail"].endswith("it is used by model version 'y from u v1'.")
    assert storage.used(team) == sum(map(storage.default_storage.size, stored_keys()))
    delete_model(ModelVersion.objects.get().model, by=editor)
    datasets.delete(data.dataset, by=editor)
    assert (client.get(url).status_code, list(stored_keys()), storage.used(team)) == (404, [], 0)


def test_data_takes_along_its_own_teams_jobs_alone(team, other_team, admin, outsider):
    gone, kept = add_data(admin), add_data(admin, seed=1)
    share(gone.dataset, None, by=admin)

    def batch(*sources, by=admin):
        job = start_batch([Order("arx", [data], ["u"], ["y"]) for data in sources], team=by.teams().get(), by=by)
        cancel_job(job, by=by)
        return job

    batch(gone, gone)
    mixed, theirs = batch(gone, kept), batch(gone, by=outsider)
    datasets.delete(gone.dataset, by=admin)

    assert {job: job.children.count() for job in Job.objects.filter(parent=None)} == {mixed: 1, theirs: 1}
    with pytest.raises(InputError, match="has been deleted"):
        run_again(theirs.children.get().run, by=outsider)


def test_a_batch_goes_with_its_last_job_and_a_late_worker_finds_nothing(team, editor):
    batch = start_batch([Order("arx", [add_data(editor)], ["u"], ["y"])], team=team, by=editor)
    late = queue.claim("paused")
    lifecycle.finish(late, State.FAILED)
    delete_job(batch.children.get(), by=editor)

    lifecycle.finish(late, State.SUCCEEDED)
    assert not Job.objects.exists()


def test_a_repeated_job_keeps_its_own_copy_of_rows_that_came_with_a_request(team, editor):
    first = start_run(Order("simulate", models=[add_version(editor)], upload=plant()), team=team, by=editor)
    second = run_again(first, by=editor)
    cancel_job(first.job, by=editor)
    delete_job(first.job, by=editor)

    assert second.uploaded_rows()["u"].tolist() == plant()["u"].tolist()
    assert [key for key in stored_keys() if key.startswith("runs/")] == [str(second.upload)]


def test_a_replay_holds_the_rows_so_it_goes_first(team, editor):
    data = add_data(editor)
    stream = start_stream(add_version(editor), team=team, by=editor, name="Trial", replay=data)
    with pytest.raises(InputError, match="used by stream 'Trial'"):
        datasets.delete(data.dataset, by=editor)
    delete_stream(stream, by=editor)
    datasets.delete(data.dataset, by=editor)


def test_other_data_under_a_deleted_id_is_not_taken_for_it(team, editor):
    """As after a restore, which gives the highest deleted ids again."""
    run = start_run(Order("arx", [add_data(editor)], ["u"], ["y"]), team=team, by=editor)
    DatasetVersion.objects.update(checksum="other")
    with pytest.raises(InputError, match="has been deleted"):
        run_again(run, by=editor)
