import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import modeshift_server.teams.rows


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("registry", "0001_initial"),
        ("teams", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Stream",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("size", models.BigIntegerField(default=0, editable=False, help_text="In bytes.")),
                ("name", models.CharField(max_length=200)),
                ("parent_name", models.TextField()),
                (
                    "following",
                    models.CharField(
                        choices=[
                            ("learn", "Learns online"),
                            ("refine", "Refined online"),
                            ("monitor", "Monitored, unchanged"),
                        ],
                        max_length=10,
                    ),
                ),
                ("inputs", models.JSONField(help_text="Each input's name and unit.")),
                ("outputs", models.JSONField(help_text="The same for each output.")),
                ("sample_time", models.FloatField(null=True)),
                ("replay", models.JSONField(null=True)),
                ("clock", models.CharField(blank=True, max_length=10)),
                ("last_time", models.FloatField(null=True)),
                ("last_received", models.DateTimeField(null=True)),
                ("counts", models.JSONField(default=dict)),
                (
                    "dropped",
                    models.BigIntegerField(default=0, help_text="How many of the oldest samples are no longer kept."),
                ),
                ("next", models.JSONField(null=True)),
                ("warning", models.TextField(blank=True)),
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
                        null=True,
                        on_delete=modeshift_server.teams.rows.protect_within_team,
                        related_name="streams",
                        to="registry.modelversion",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="teams.team"),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "stream",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="streams.stream",
                    ),
                ),
                ("model", models.BinaryField()),
                ("position", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Alarm",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("began", models.FloatField()),
                ("ended", models.FloatField(null=True)),
                ("outputs", models.JSONField()),
                (
                    "stream",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alarms", to="streams.stream"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Replayed",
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
                        on_delete=modeshift_server.teams.rows.protect_within_team,
                        related_name="+",
                        to="datasets.datasetversion",
                    ),
                ),
                (
                    "stream",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="streams.stream"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="teams.team"),
                ),
            ],
            options={
                "verbose_name": "stream",
            },
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time", models.FloatField()),
                ("status", models.CharField(max_length=10)),
                ("values", models.BinaryField()),
                ("predicted", models.BinaryField()),
                (
                    "stream",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="samples",
                        to="streams.stream",
                    ),
                ),
            ],
            options={
                "ordering": ["time"],
                "constraints": [models.UniqueConstraint(fields=("stream", "time"), name="one_sample_a_time")],
            },
        ),
    ]
