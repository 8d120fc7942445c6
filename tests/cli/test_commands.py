import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from modeshift import load
from modeshift_cli.main import main
from tests.exports import DEAD_TIME, two_grades
from tests.library.known import STEP_OF_P, plant_p, white

FIT = "run arx train.csv --inputs u --outputs y"


def call(line, *more):
    return CliRunner().invoke(main, [*line.split(), *more], catch_exceptions=False)


def write(name, **columns):
    np.savetxt(name, np.column_stack(list(columns.values())), "%.17g", ",", header=",".join(columns), comments="")


def column(path, name):
    with path.open() as file:
        return [float(row[name] or "nan") for row in csv.DictReader(file)]


@pytest.fixture(autouse=True)
def fitted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train.csv", time_s=4.0 * np.arange(200), u=white(200), y=plant_p(white(200)))
    write("test.csv", y=plant_p(white(60, 1)), extra=white(60, 2), u=white(60, 1))
    return call(f"{FIT} --out fit")


def test_run_writes_the_result_report_and_model(fitted, tmp_path):
    result = json.loads((tmp_path / "fit/result.json").read_text())
    assert fitted.exit_code == 0 and result["verdict"] in fitted.stdout
    assert {"verdict", "values", "scores", "warnings"} <= set(result)
    assert "100% Done" in fitted.stderr
    assert "<script src" not in (tmp_path / "fit/report.html").read_text()[:20_000]
    assert load("fit/model.msm").profile.sample_time == 4


def test_predict_and_evaluate_give_the_same_curve(tmp_path):
    call("predict fit/model.msm test.csv --out p.csv")
    call("run evaluate test.csv --model fit/model.msm --out check")
    assert_allclose(column(tmp_path / "p.csv", "y"), plant_p(white(60, 1)), atol=1e-9)
    assert column(tmp_path / "p.csv", "y") == column(tmp_path / "check/prediction.csv", "y")


def test_a_file_of_integer_inputs_alone_simulates(tmp_path):
    (tmp_path / "u.csv").write_text("u\n0\n1\n1\n1\n1\n1\n")
    assert "steady state" in call("predict fit/model.msm u.csv --out p.csv").stderr
    assert_allclose(column(tmp_path / "p.csv", "y"), [0, *STEP_OF_P], atol=1e-9)


def test_settings_conditions_and_seed_reach_the_model():
    call(f"{FIT} --out b --seed 5 --conditions Ma=0.85 --set objective=one-step --set", 'lags={"u": [1, 2], "y": [1]}')
    model = load("b/model.msm")
    assert model.lag_table == {"y": {"u": [1, 2], "y": [1]}}
    assert (model.profile.conditions, model.profile.lineage[0].seed) == ({"Ma": 0.85}, 5)


def test_export_writes_the_graph_and_its_check(tmp_path):
    call("export fit/model.msm --out onnx")
    assert {"state", "u", "y"} <= set(json.loads((tmp_path / "onnx/check.json").read_text()))
    assert (tmp_path / "onnx/model.onnx").stat().st_size


def test_plugins_lists_ids_and_settings():
    assert "narx-bp" in call("plugins").stdout
    assert "Oneof:best,one-step,free-run" in "".join(call("plugins arx").stdout.split())  # Wherever lines break.


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run arx train.csv --inputs valve --outputs y --out new", "no signal 'valve'"),
        ("run arx empty.csv --inputs u --outputs y --out new", "empty"),
        ("run arx short.csv --inputs u --outputs y --out new", "Too few rows"),
        ("run arx absent.csv --inputs u --outputs y --out new", "absent.csv"),
        (f"{FIT} --set order --out new", "NAME=VALUE"),
        (f"{FIT} --set order=many --out new", "order:"),
        (f"{FIT} --out train.csv/new", "train.csv"),
        ("predict damaged.msm test.csv --out new", "'damaged.msm' is damaged"),
        ("predict fit/model.msm test.csv --horizon soon --out new", "'soon'"),
        ("predict fit/model.msm test.csv --out test.csv", "overwrite"),
        ("export train.csv --out new", "not a Modeshift model"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_nothing(line, cause, tmp_path):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "damaged.msm").write_bytes((tmp_path / "fit/model.msm").read_bytes()[:300])
    write("short.csv", u=white(4), y=white(4, 1))
    outcome = call(line)
    assert outcome.exit_code == 2 and cause in outcome.stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [("--help", {"numpy", "django", "pydantic"}), (f"{FIT} --out c", {"django", "celery", "sklearn", "onnx"})],
)
def test_a_command_imports_only_what_it_needs(line, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "modeshift_cli", *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not unwanted & {row.rpartition("|")[2].strip() for row in log.splitlines()}


def test_where_fits_one_grade_of_a_file(tmp_path):
    (tmp_path / "dryer.csv").write_bytes(two_grades())
    for grade, dead_time in DEAD_TIME.items():
        call(f"run arx dryer.csv --where Grade={grade} --inputs Steam,Speed --outputs Moisture --out {grade}")
        result = json.loads((tmp_path / grade / "result.json").read_text())
        assert result["values"]["responses"]["Moisture"]["Steam"]["dead_time"] == dead_time
