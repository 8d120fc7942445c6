import pytest

from modeshift.core.result import Result, Score
from modeshift.migration.conclusion import LINEAR, MIGRATED, UNCHANGED, conclude


@pytest.mark.parametrize(
    ("grade", "unchanged", "linear", "opening"),
    [
        ("good", 3.0, 2.0, "Migrating helps. Its error is 3.0 times smaller than unchanged: the facts."),
        ("good", None, 2.0, "Migrating helps. Only the unchanged model diverges: the facts."),
        ("fair", 3.0, None, "Migrating helps, but use the model with care. "),
        ("fair", 3.0, 0.5, "Migrating helps, but a fresh linear fit does better. "),
        ("poor", 3.0, 0.5, "Migrating helps, but not enough to use the model; a fresh linear fit does better. "),
        ("good", 1.0, 2.0, "Migrating does not help: the unchanged model does as well in this mode. The facts."),
        ("poor", 0.8, 0.5, "Migrating does not help: a fresh linear fit does better. Opening: the facts."),
    ],
)
def test_the_first_sentence_is_the_whole_answer(grade, unchanged, linear, opening):
    errors = {MIGRATED: 1.0, UNCHANGED: unchanged, LINEAR: linear}
    scores = [Score.model_construct(model=name, horizon="free", rmse=rmse) for name, rmse in errors.items()]
    result = Result(verdict="Opening: the facts.", grade=grade, scores=scores)
    conclude(result)
    assert result.verdict.startswith(opening)
    assert [step.plugin for step in result.next_steps] == ["arx"] * ("fresh" in opening)
