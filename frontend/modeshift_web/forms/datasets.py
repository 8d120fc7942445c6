"""Forms for uploading and correcting datasets."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from modeshift.data.recipe import Recipe
from modeshift_server.datasets.models import Dataset, DatasetVersion
from modeshift_server.teams.models import Role, User
from modeshift_web.forms.common import team_field
from modeshift_web.forms.schema import SchemaForm, placeholder

BY_COLUMN = ("rename", "units", "drop")


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]


class UploadForm(forms.Form):
    files = FilesField(allow_empty_file=True)  # type: ignore[assignment]
    like = forms.ModelChoiceField(
        DatasetVersion.objects.none(),
        required=False,
        label="Reuse the corrections of",
        empty_label="No other dataset",
        help_text="For the next export from the same logger.",
    )
    simulated = forms.BooleanField(required=False, label="This data is simulated")

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["team"] = team_field(user.teams(Role.EDITOR))
        corrected = DatasetVersion.objects.visible_to(user).exclude(recipe={}).filter(dataset__archived=False)
        like: Any = self.fields["like"]
        like.queryset = corrected.select_related("dataset").defer("summary")
        if not corrected.exists():
            like.widget = forms.HiddenInput()


class RecipeForm(SchemaForm[Recipe]):
    """Corrections to a reading. Given a version, what the reader assumed shows in each empty field, and names and
    units are left to its `column_forms`."""

    def __init__(self, *args: Any, version: DatasetVersion | None = None, **kwargs: Any) -> None:
        super().__init__(Recipe, *args, exclude=BY_COLUMN if version else (), prefix="recipe", **kwargs)
        assumed = version.summary["recipe"] if version else {}
        for name, field in self.fields.items():
            if (value := assumed.get(name)) is None:
                continue
            if isinstance(field, forms.ChoiceField):
                choices: Any = field.choices
                field.choices = [("", f"Automatic ({dict(choices).get(str(value), value)})"), *choices[1:]]
            else:
                field.widget.attrs["placeholder"] = placeholder(value)


class ColumnForm(forms.Form):
    """Corrections to one column. `signal` is how it was read; a column that was left out has only its `column`."""

    keep = forms.BooleanField(required=False)
    name = forms.CharField(required=False)
    unit = forms.CharField(required=False)

    def __init__(self, signal: dict[str, Any], recipe: dict[str, Any], data: Any, prefix: str) -> None:
        self.signal, self.column = signal, signal["column"]
        initial = {
            "keep": self.column not in recipe.get("drop", ()),
            "name": signal.get("name", recipe.get("rename", {}).get(self.column, self.column)),
            "unit": signal.get("unit", recipe.get("units", {}).get(self.column)),
        }
        super().__init__(data, initial=initial, prefix=prefix)
        self.unit_was_given = self.column in recipe.get("units", {})

    def correct(self, recipe: dict[str, Any]) -> None:
        """Add this column's corrections to `recipe`."""
        given = self.cleaned_data
        if not given["keep"]:
            recipe.setdefault("drop", []).append(self.column)
            return
        if given["name"] not in ("", self.column):
            recipe.setdefault("rename", {})[self.column] = given["name"]
        if self.unit_was_given or "unit" in self.changed_data:
            recipe.setdefault("units", {})[self.column] = given["unit"]


def column_forms(version: DatasetVersion | None, data: Any) -> list[ColumnForm]:
    if version is None:
        return []
    dropped = [{"column": column} for column in version.recipe.get("drop", ())]
    columns = [*version.signals, *version.summary["labels"], *dropped]
    return [ColumnForm(signal, version.recipe, data, prefix=f"column{i}") for i, signal in enumerate(columns)]


class DatasetForm(forms.ModelForm):
    class Meta:
        model = Dataset
        fields = ("name", "description", "simulated")
        widgets = {"description": forms.Textarea({"rows": 3})}
