"""`cml-explorer app`."""

from pathlib import Path
from typing import Annotated

import typer

# Flags that Typer does not know belong to Streamlit.
SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}

_METHOD_HELP = "Offer your own estimator on Compare and Predict. Repeat it for several."
_COURSE_HELP = "Serve a folder's data sets as samples, and its TOML files as lessons."


def app(
    context: typer.Context,
    method: Annotated[list[str] | None, typer.Option(metavar="MODULE.CLASS", help=_METHOD_HELP)] = None,
    course: Annotated[Path | None, typer.Option(metavar="FOLDER", help=_COURSE_HELP)] = None,
) -> None:
    """Start the app on localhost. Flags such as --server.port 8600 go to Streamlit."""
    from cml_app.navigation import SITE
    from cml_app.runtime.streamlit_internals import run_command

    # Each loads the numerical libraries, which a plain start leaves until the server is up.
    if method:
        from cml_app.session.method_choice import register

        register(method)
    if course:
        from cml_app.lessons.course_folder import open_course

        open_course(course)
    run_command(["run", str(SITE / "app.py"), *context.args])
