import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import modeshift_server.runs.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("jobs", "0001_initial"),
        ("modes", "0001_initial"),
        ("registry", "0001_initial"),
        ("teams", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                ("created", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("size", models.BigIntegerField(default=0, editable=False, help_text="In bytes.")),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=modeshift_server.runs.models.keep_behind_versions,
                        primary_key=True,
                        related_name="run",
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("plugin", models.CharField(max_length=200)),
                ("role", models.CharField(max_length=20)),
                ("label", models.TextField(blank=True, help_text="What sets it apart in its batch.")),
                ("data", models.JSONField(help_text="The modes and dataset versions, as they were at the start.")),
                ("test", models.JSONField(help_text="The same for the data that is only judged on.")),
                ("upload", models.FileField(blank=True, max_length=255, upload_to="")),
                (
                    "given_models",
                    models.JSONField(help_text="Each model's version id, label, team, name, number and checksum."),
                ),
                ("inputs", models.JSONField()),
                ("outputs", models.JSONField()),
                ("params", models.JSONField(help_text="Every parameter, defaults included.")),
                ("seed", models.PositiveBigIntegerField()),
                ("name", models.CharField(blank=True, help_text="The model that a new version joins.", max_length=200)),
                ("result_file", models.FileField(blank=True, max_length=255, upload_to="")),
                ("prediction_file", models.FileField(blank=True, max_length=255, upload_to="")),
                ("verdict", models.TextField(blank=True)),
                ("grade", models.CharField(blank=True, max_length=10)),
                ("scores", models.JSONField(default=list)),
                ("software", models.JSONField(default=dict)),
                (
                    "reproduced",
                    models.BooleanField(
                        help_text="Whether it gave the very file that it set out to reproduce.", null=True
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "mode",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="runs", to="modes.mode"
                    ),
                ),
                (
                    "reproduces",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="registry.modelversion",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="teams.team"),
                ),
                ("used_versions", models.ManyToManyField(related_name="uses", to="registry.modelversion")),
                (
                    "version",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="run",
                        to="registry.modelversion",
                    ),
                ),
            ],
            options={
                "ordering": ["-job_id"],
            },
        ),
        migrations.CreateModel(
            name="RunData",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "data",
                    models.ForeignKey(
                        on_delete=modeshift_server.runs.models.delete_own_jobs,
                        related_name="+",
                        to="datasets.datasetversion",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="data_uses", to="runs.run"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="teams.team"),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["team", "-job", "size"], name="runs_run_team_id_93f7c1_idx"),
        ),
    ]
