"""`cml-explorer app`."""

import typer

# Flags that Typer does not know belong to Streamlit.
SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}


def app(context: typer.Context) -> None:
    """Start the app on localhost. Flags such as --server.port 8600 go to Streamlit."""
    from cml_app.navigation import SITE
    from cml_app.runtime.streamlit_internals import run_command

    run_command(["run", str(SITE / "app.py"), *context.args])
