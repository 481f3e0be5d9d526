"""Start with `streamlit run app.py`."""

import streamlit as st

from cml_app import shell


def main() -> None:
    shell.run()


# A plain script would let a link to a page run that file alone, without the shell.
app = st.App(main, **shell.APP_OPTIONS)
