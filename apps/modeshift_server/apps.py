from importlib import import_module

from django.apps import AppConfig


class ServerConfig(AppConfig):
    name = "modeshift_server"

    def ready(self) -> None:
        for package in ("datasets", "runs", "demo"):
            import_module(f"{self.name}.{package}.handler")
