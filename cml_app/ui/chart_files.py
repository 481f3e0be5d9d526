"""Serving the scripts that draw charts, plotly.js among them, so that the app needs no network."""

import gzip
import zlib
from functools import cache
from importlib import metadata
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

OWN = Path(__file__).parents[1] / "assets" / "charts"
_PLOTLY = metadata.distribution("plotly")
_FILES = {path.name: path for path in sorted(OWN.glob("*.js"))}
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in _FILES.values()))
_FILES["plotly.js"] = Path(str(_PLOTLY.locate_file("plotly/package_data/plotly.min.js")))

# Relative to any page. It changes with the scripts, so a browser may keep them for good.
FOLDER = f"charts/{_PLOTLY.version}-{_CHECKSUM:x}"
_HEADERS = {"Content-Encoding": "gzip", "Cache-Control": "public, max-age=31536000, immutable"}


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_FILES[name].read_bytes(), compresslevel=1)


def _serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _FILES:
        return Response(status_code=404)
    return Response(_compressed(name), media_type="text/javascript", headers=_HEADERS)


# The first part of the path is whatever --server.baseUrlPath says.
ROUTES = [Route("/{base:path}charts/{version}/{name}", _serve)]
