"""Finding models and versions, for the pages and the API alike."""

from django.db.models import Q, QuerySet
from django_filters import rest_framework as filters

from modeshift_server.api.views import id_filter
from modeshift_server.registry.models import ModelVersion, RegisteredModel, Tag


class VersionFilter(filters.FilterSet):
    team = filters.CharFilter("team__slug")
    model = id_filter()
    mode = id_filter()
    mode_name = filters.CharFilter("mode__name")
    parent = id_filter()
    signal = filters.CharFilter(method="with_signal", help_text="The whole name of an input or output.")
    tag = filters.CharFilter("model__tags__name", "iexact")

    class Meta:
        model = ModelVersion
        fields = ("number", "kind", "checksum", "archived")

    def with_signal(self, versions: QuerySet, name: str, value: str) -> QuerySet:
        return versions.filter(signal_names__icontains=f"\n{value}\n")


class ModelFilter(filters.FilterSet):
    """A model matches the filters on signal, mode and kind if one of its versions matches them all."""

    OF_VERSIONS = ("signal", "mode", "mode_name", "kind")

    search = filters.CharFilter(method="with_words", help_text="Words of the name, description, tags or signals.")
    team = filters.CharFilter("team__slug")
    tag = filters.CharFilter("tags__name", "iexact")
    signal = filters.CharFilter(help_text="The whole name of an input or output.")
    mode = id_filter()
    mode_name = filters.CharFilter()
    kind = filters.CharFilter()

    class Meta:
        model = RegisteredModel
        fields = ("name", "archived")

    def filter_queryset(self, models: QuerySet) -> QuerySet:
        given = self.form.cleaned_data
        if wanted := {name: value for name in self.OF_VERSIONS if (value := given.pop(name, None))}:
            models = models.filter(pk__in=VersionFilter(wanted).qs.values("model"))
        return super().filter_queryset(models)

    def with_words(self, models: QuerySet, name: str, value: str) -> QuerySet:
        for word in value.split()[:10]:
            models = models.filter(
                Q(name__icontains=word)
                | Q(description__icontains=word)
                | Q(pk__in=Tag.objects.filter(name__icontains=word).values("model"))
                | Q(pk__in=ModelVersion.objects.filter(signal_names__icontains=word).values("model"))
            )
        return models
