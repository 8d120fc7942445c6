"""Request bodies."""

import io
from typing import IO, Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError

from modeshift_server.text import check_storable


class JSONParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], *args: Any, **kwargs: Any) -> Any:
        body = stream.read()
        try:
            parsed = super().parse(io.BytesIO(body), *args, **kwargs)
            if b"\\" in body:  # Only an escape can spell such a character.
                check_storable(parsed, "The request's names and values")
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
        return parsed
