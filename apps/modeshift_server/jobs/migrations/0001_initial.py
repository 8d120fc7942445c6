import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("teams", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("slots", models.PositiveIntegerField()),
                ("version", models.CharField(max_length=50)),
                ("started", models.DateTimeField(default=django.utils.timezone.now)),
                ("seen", models.DateTimeField()),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("kind", models.CharField(max_length=50)),
                ("title", models.CharField(max_length=200)),
                ("payload", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("progress", models.FloatField(default=0.0, help_text="From 0 to 1.")),
                ("message", models.TextField(blank=True, help_text="What the job is doing.")),
                ("error", models.TextField(blank=True, help_text="Why the job failed.")),
                ("log", models.TextField(blank=True)),
                ("cancel_requested", models.BooleanField(default=False)),
                ("started", models.DateTimeField(null=True)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "profile",
                    models.CharField(help_text="Shared by jobs that take about as long as each other.", max_length=100),
                ),
                ("due", models.DateTimeField(default=django.utils.timezone.now, help_text="Orders a team's queue.")),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("lost_attempts", models.PositiveIntegerField(default=0)),
                ("worker", models.CharField(blank=True, max_length=100)),
                ("touched", models.DateTimeField(help_text="The last heartbeat, by the database's clock.", null=True)),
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
                    "parent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="children", to="jobs.job"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="teams.team"),
                ),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [
                    models.Index(fields=["state", "team", "due"], name="jobs_job_state_7a09c4_idx"),
                    models.Index(fields=["team", "-id"], name="jobs_job_team_id_2dbce2_idx"),
                    models.Index(fields=["team", "started"], name="jobs_job_team_id_6edeab_idx"),
                    models.Index(fields=["profile", "state", "-id"], name="jobs_job_profile_12eccc_idx"),
                ],
            },
        ),
    ]
