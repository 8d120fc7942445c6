import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import modeshift_server.teams.rows


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("teams", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Mode",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True, max_length=10000)),
                (
                    "conditions",
                    models.JSONField(blank=True, default=dict, help_text='Numbers by name, such as {"Mach": 0.85}.'),
                ),
                ("archived", models.BooleanField(default=False)),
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
                    "team",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="teams.team"),
                ),
            ],
            options={
                "ordering": ["name", "id"],
            },
        ),
        migrations.CreateModel(
            name="Part",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("stretches", models.JSONField(help_text="Rising [start, stop) row ranges, counted from 0.")),
                (
                    "statistics",
                    models.JSONField(
                        help_text="Each signal's count, mean, standard deviation, least and greatest value."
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="modes.mode"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="teams.team"),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=modeshift_server.teams.rows.protect_within_team,
                        related_name="parts",
                        to="datasets.datasetversion",
                    ),
                ),
            ],
            options={
                "verbose_name": "mode",
                "ordering": ["id"],
            },
        ),
        migrations.AddConstraint(
            model_name="mode",
            constraint=models.UniqueConstraint(fields=("team", "name"), name="one_mode_a_name"),
        ),
        migrations.AddConstraint(
            model_name="part",
            constraint=models.UniqueConstraint(fields=("mode", "version"), name="one_part_a_version"),
        ),
    ]
