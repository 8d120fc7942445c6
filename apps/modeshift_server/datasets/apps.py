from importlib import import_module

from django.apps import AppConfig


class DatasetsConfig(AppConfig):
    name = "modeshift_server.datasets"

    def ready(self) -> None:
        import_module(f"{self.name}.handler")
