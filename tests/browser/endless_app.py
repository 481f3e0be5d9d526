"""A server with room for one piece of slow work, and work that never ends by itself."""

import time

import streamlit as st

from cml_app.runtime import scheduler, waiting
from cml_app.session import url_state
from cml_core import progress

scheduler.SCHEDULER = scheduler.Scheduler(at_once=1, most_started=1)


def main():
    url_state.begin_run()
    with waiting.banner(), waiting.turn("Working for ever"):
        while True:
            progress.report(0.5)
            time.sleep(0.05)


app = st.App(main)
