"""`modeshift plugins`"""

import json
from typing import Any

import click


@click.command()
@click.argument("id", required=False)
def plugins(id: str | None) -> None:
    """List the plugins, or one plugin's settings."""
    from modeshift.core.discovery import catalogue, find_plugin

    page = click.HelpFormatter()
    if id is None:
        available, unavailable = catalogue()
        rows = [(name, plugin.description.split("\n\n")[0]) for name, plugin in available.items()]
        page.write_dl([*rows, *unavailable.items()])
    else:
        plugin = find_plugin(id)
        page.write_text(f"{plugin.title} ({plugin.role}). {plugin.description}")
        if settings := plugin.params.model_json_schema()["properties"]:
            with page.section("Settings, for --set NAME=VALUE"):
                page.write_dl([(name, _describe(schema)) for name, schema in settings.items()])
    click.echo(page.getvalue(), nl=False)


def _describe(schema: dict[str, Any]) -> str:
    choices = [str(choice) for option in schema.get("anyOf", [schema]) for choice in option.get("enum", [])]
    parts = [schema.get("description", "")]
    if choices:
        parts.append(f"One of: {', '.join(choices)}.")
    if schema.get("default") not in (None, {}, []):
        parts.append(f"Default: {json.dumps(schema['default'])}.")
    return " ".join(parts)
