"""Simulated plant exports for the apps', pages' and browser's tests."""

from datetime import datetime, timedelta

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile

START = datetime(2025, 3, 3, 6)
DEAD_TIME = {"A": 5, "B": 2}
POLE = {"A": 0.9, "B": 0.8}


def small_log(rows=60, *, start=START, step=60, unit="kg/h"):
    """Row k has Flow = k², and Level = 1 in the first half, which is grade A, and 3 in the second, grade B."""
    lines = [f"Time,Flow [{unit}],Level [m],Grade"]
    for k in range(rows):
        rest = "1,A" if k < rows // 2 else "3,B"
        lines.append(f"{start + timedelta(seconds=step * k)},{k * k},{rest}")
    return "\n".join(lines).encode()


def as_upload(content, name="log.csv"):
    return SimpleUploadedFile(name, content)


def two_grades(rows=2400):
    """A dryer, as a European historian saves it: UTF-16, a title, a units row, decimal commas, newest row first,
    a gap and status words. Moisture follows Steam after DEAD_TIME minutes, which depends on the grade."""
    random = np.random.default_rng(7)
    steam = np.repeat(random.uniform(30, 70, rows), random.integers(3, 25, rows))[:rows]
    speed = np.repeat(random.uniform(8, 12, rows), random.integers(5, 40, rows))[:rows]
    grades = np.where(np.arange(rows) // 600 % 2, "B", "A")
    moisture = np.full(rows, 10.0)
    for k in range(10, rows):
        pole, delay = POLE[grades[k]], DEAD_TIME[grades[k]]
        moisture[k] = pole * moisture[k - 1] + (1 - pole) * (15 - 0.2 * steam[k - 1 - delay] + 0.5 * speed[k - 1])
    moisture += random.normal(0, 0.01, rows)
    lines = []
    for k in range(rows):
        cells = [f"{value:.3f}".replace(".", ",") for value in (steam[k], speed[k], moisture[k])]
        if k % 450 == 200:
            cells[2] = "Comm Fail"
        if not 300 <= k < 330:
            lines.append(";".join([f"{START + timedelta(days=20, minutes=k):%d.%m.%Y %H:%M}", *cells, grades[k]]))
    head = ["Dryer 2, simulated", "Time;Steam;Speed;Moisture;Grade", ";%;m/min;%;"]
    return "\r\n".join([*head, *reversed(lines)]).encode("utf-16")
