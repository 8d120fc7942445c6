"""A team that has one of everything."""

import re

from modeshift.data.recipe import Recipe
from modeshift_server.datasets import uploads
from modeshift_server.jobs.services import cancel_job
from modeshift_server.jobs.supervisor import work_off
from modeshift_server.registry import aliases
from modeshift_server.runs.batches import start_batch
from modeshift_server.runs.services import Order, start_run
from modeshift_server.streams.services import post_samples, start_stream
from modeshift_server.teams import sharing
from modeshift_server.teams.models import Role, Team
from modeshift_server.teams.services import invite
from modeshift_server.teams.tokens import create_token
from tests.exports import as_upload, small_log
from tests.fitted import add_data, add_mode, add_version
from tests.people import member

SECRETS = ("team", "dataset", "mode", "model", "stream")


def new_team(name):
    return Team.objects.create(name=f"{name}-team", slug=name)


class World:
    """The names of its things are like "ours-dataset", so that a leak shows in a response.

    A spare thing is one that nothing depends on, so that it can be deleted.
    """

    def __init__(self, name):
        self.name, self.team = name, new_team(name)
        self.users = {role: member(f"{name}.{role}", self.team, role) for role in Role.values}
        admin, editor, team = self.users["admin"], self.users["editor"], self.team
        self.users |= {
            role: member(f"{name}.{role}", new_team(f"{role}{team.pk}"), "admin")
            for role in ("reader", "runner", "downloader")
        }

        data = add_data(editor, f"{name}-dataset")
        mode = add_mode(editor, f"{name}-mode", data, [[0, 150]])
        [spare] = uploads.upload([as_upload(small_log())], team=team, by=editor, name=f"{name}-dataset-spare")
        [log] = uploads.upload([as_upload(small_log())], team=team, by=editor, name=f"{name}-dataset-log")

        fitting = Order("arx", [mode], ["u"], ["y"], name=f"{name}-model")
        fit = start_run(fitting, team=team, by=editor)
        first = add_version(editor, f"{name}-model", mode=mode)
        simulation = start_run(Order("simulate", [data], models=[first]), team=team, by=editor)
        work_off()
        fit.refresh_from_db()
        version, model = fit.version, fit.version.model
        aliases.set_alias(first, "production", by=admin, reason="First")
        stopped = start_batch([fitting], team=team, by=editor)
        cancel_job(stopped, by=editor)
        spare_version = add_version(editor, f"{name}-model-spare")
        invitation, self.invitation_key = invite(team, Role.VIEWER, by=admin)
        sharing.share(model, f"downloader{team.pk}", by=admin, download=True)

        things = {
            "dataset": data.dataset,
            "data": data,
            "spare_dataset": spare,
            "log": log,
            "log_data": log.latest,
            "dataset_share": sharing.share(data.dataset, f"reader{team.pk}", by=admin),
            "mode": mode,
            "part": mode.parts.get(),
            "spare_mode": add_mode(editor, f"{name}-mode-spare", data, [[200, 300]]),
            "log_mode": add_mode(editor, f"{name}-mode-log", log.latest),
            "log_data_2": uploads.reread(log, Recipe(), by=editor),
            "model": model,
            "version": version,
            "spare_model": spare_version.model,
            "spare_version": spare_version,
            "model_share": sharing.share(model, f"runner{team.pk}", by=admin),
            "alias": aliases.set_alias(version, "production", by=admin, reason="Second"),
            "alias_request": aliases.request_alias(version, "staging", by=admin, reason="Third"),
            "fit": fit,
            "simulation": simulation,
            "batch": stopped,
            "stream": start_stream(version, team=team, by=editor, name=f"{name}-stream", following="refine"),
            "replay": start_stream(version, team=team, by=editor, name=f"{name}-stream-replay", replay=mode),
            "member": member(f"{name}.extra", team, "viewer").memberships.get(),
            "invitation": invitation,
            "token": create_token(admin, "Kept")[0],
        }
        samples = [{"step": k, "values": {"u": k % 3, "y": k % 2}} for k in range(40)]
        post_samples(things["stream"], {"samples": samples}, by=editor)
        self.ids = {key: thing.pk for key, thing in things.items()} | {"team": name, "name": f"{name}-model"}
        self.ids |= {"person": things["member"].user_id, "team_id": team.pk}

    def queue_job(self):
        """After every world has been built, since building one runs all waiting jobs."""
        editor = self.users["editor"]
        data = add_data(editor, f"{self.name}-dataset-late", seed=1)
        waiting = start_run(Order("arx", [data], ["u"], ["y"]), team=self.team, by=editor)
        self.ids |= {"late_data": data.pk, "waiting": waiting.pk}

    def secrets_in(self, text, kinds=SECRETS):
        return [kind for kind in kinds if re.search(rf"{self.name}-{kind}\b", text)]
