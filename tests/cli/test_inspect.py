import json

from click.testing import CliRunner

from modeshift_cli.inspect import inspect

LOG = "Time;Flow [kg/h];Grade\n14.03.2024 10:02;2,5;B\n14.03.2024 10:01;1,5;A\n14.03.2024 10:00;Bad;A\n"


def test_json_has_the_fixed_keys(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    summary = json.loads(CliRunner().invoke(inspect, [str(tmp_path / "log.csv"), "--json"]).stdout)
    assert [summary[key] for key in ("rows", "start", "sample_time_s", "segments")] == [3, "2024-03-14T10:00:00", 60, 1]
    assert [summary["signals"][0][key] for key in ("name", "unit", "missing", "first")] == ["Flow", "kg/h", 1, 1.5]
    assert any("newest row came first" in note for note in summary["notes"])


def test_a_saved_recipe_can_be_edited_and_used_again(tmp_path):
    log, recipe = tmp_path / "log.csv", tmp_path / "recipe.json"
    log.write_text(LOG)
    CliRunner().invoke(inspect, [str(log), "--save-recipe", str(recipe)])
    recipe.write_text(json.dumps(json.loads(recipe.read_text()) | {"rename": {"Flow": "Feed"}}))
    assert "Feed    kg/h" in CliRunner().invoke(inspect, [str(log), "--recipe", str(recipe)]).stdout
