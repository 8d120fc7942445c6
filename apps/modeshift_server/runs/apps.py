from importlib import import_module

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "modeshift_server.runs"

    def ready(self) -> None:
        import_module(f"{self.name}.handler")
