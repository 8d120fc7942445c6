"""/api/v1/jobs/: follow, cancel and delete any long work."""

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.viewsets import ReadOnlyModelViewSet

from modeshift_server.api.fields import TeamField, name_of
from modeshift_server.api.views import id_filter
from modeshift_server.jobs import queue, services
from modeshift_server.jobs.models import Job
from modeshift_server.teams.access import caller


class JobSerializer(serializers.ModelSerializer):
    team = TeamField(read_only=True)
    created_by = name_of()

    class Meta:
        model = Job
        fields = read_only_fields = (
            *("id", "team", "kind", "title", "parent", "state", "done", "progress", "message", "error"),
            *("cancel_requested", "attempt", "created", "created_by", "started", "finished", "seconds"),
        )


class JobDetailSerializer(JobSerializer):
    place = serializers.SerializerMethodField(help_text="The job's place in the queue while it waits; 1 is next.")
    workers_alive = serializers.SerializerMethodField(help_text="False if no worker is there to run jobs.")

    class Meta(JobSerializer.Meta):
        fields = (*JobSerializer.Meta.fields, "place", "workers_alive")  # type: ignore[assignment]

    def get_place(self, job: Job) -> int | None:
        return queue.place_in_queue(job)

    def get_workers_alive(self, job: Job) -> bool:
        return queue.workers_alive()


class JobLogSerializer(serializers.Serializer):
    log = serializers.CharField(read_only=True, help_text="The end of what the job's process has printed.")


class JobFilter(filters.FilterSet):
    team = filters.CharFilter("team__slug")
    parent = id_filter()

    class Meta:
        model = Job
        fields = ("state", "kind")


class JobViewSet(mixins.DestroyModelMixin, ReadOnlyModelViewSet):
    queryset = Job.objects.none()
    filterset_class = JobFilter

    def get_queryset(self) -> QuerySet[Job]:
        jobs = Job.objects.visible_to(self.request.user)
        return jobs.prefetch_related("team", "created_by").defer("log", "payload")

    def get_serializer_class(self) -> type[serializers.BaseSerializer]:
        if self.action == "log":
            return JobLogSerializer
        return JobSerializer if self.action == "list" else JobDetailSerializer

    def perform_destroy(self, job: Job) -> None:
        services.delete_job(job, by=caller(self.request))

    @extend_schema(request=None, responses={202: JobDetailSerializer})
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop the job, or every job of a batch. A finished job stays as it is."""
        job = self.get_object()
        services.cancel_job(job, by=caller(request))
        return Response(self.get_serializer(job).data, status.HTTP_202_ACCEPTED)

    @action(detail=True)
    def log(self, request: Request, pk: str) -> Response:
        return self.retrieve(request)


router = SimpleRouter()
router.register("jobs", JobViewSet, basename="job")
urlpatterns = router.urls
