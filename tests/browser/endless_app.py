"""A server with room for one piece of slow work, and work that never ends by itself."""

import time

import streamlit as st

from cml_app.runtime import waiting
from cml_app.runtime.turns import Turns
from cml_core import progress

waiting.TURNS = Turns(at_once=1, most_started=1, slice_seconds=1)


def main():
    with waiting.banner(), waiting.turn("Working for ever"):
        while True:
            progress.report(0.5)
            time.sleep(0.05)


app = st.App(main)
