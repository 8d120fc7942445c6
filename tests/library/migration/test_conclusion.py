import pytest

from modeshift.core.result import Result, Score
from modeshift.migration.conclusion import LINEAR, MIGRATED, UNCHANGED, conclude


def concluded(errors, grade="good", still=()):
    scores = [
        Score.model_construct(model=name, output=output, horizon="free", rmse=rmse)
        for output, each in errors.items()
        for name, rmse in zip((MIGRATED, UNCHANGED, LINEAR), each, strict=True)
    ]
    result = Result(verdict="Opening: the facts.", grade=grade, scores=scores)
    conclude(result, list(still))
    return result


@pytest.mark.parametrize(
    ("grade", "unchanged", "linear", "opening"),
    [
        ("good", 3.0, 2.0, "Migrating helps. Its error is 3.0 times smaller than unchanged: the facts."),
        ("good", None, 2.0, "Migrating helps. Only the unchanged model diverges: the facts."),
        ("fair", 3.0, None, "Migrating helps, but use the model with care. "),
        ("good", 3.0, 0.5, "Migrating helps, but a fresh linear fit does better. "),
        ("poor", 3.0, 0.5, "Migrating helps, but not enough to use the model; a fresh linear fit does better. "),
        ("good", 1.0, 2.0, "Migrating does not help: the unchanged model does as well in this mode. The facts."),
        ("poor", 0.8, 0.5, "Migrating does not help: a fresh linear fit does better. Opening: the facts."),
    ],
)
def test_the_first_sentence_is_the_whole_answer(grade, unchanged, linear, opening):
    result = concluded({"y": (1.0, unchanged, linear)}, grade)
    assert result.verdict.startswith(opening)
    assert [step.plugin for step in result.next_steps] == ["arx"] * ("fresh" in opening)


def test_a_gain_on_one_output_does_not_hide_a_loss_on_another():
    result = concluded({"y": (1.0, 9.0, 9.0), "z": (1.0, 0.5, 9.0)})
    assert result.verdict.startswith("Migrating helps, but it is worse for 'z'. ")


def test_a_fresh_fit_is_not_advised_from_rows_in_which_an_input_stood_still():
    result = concluded({"y": (1.0, 3.0, 0.5)}, still=["load"])
    assert result.verdict.startswith("Migrating helps. ")
    assert result.verdict.endswith("cannot know the effect of 'load'.")
    assert not result.next_steps
