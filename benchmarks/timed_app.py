"""The app, printing how long the server spends on each run of a page. For `classroom.py`."""

import time

import streamlit as st

from cml_app import shell


def main() -> None:
    start = time.perf_counter()
    shell.run()
    print(f"page ran in {time.perf_counter() - start:.4f}\n", end="", flush=True)


app = st.App(main, **shell.APP_OPTIONS)
