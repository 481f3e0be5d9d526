"""AppTest draws nothing for an `st.App`, so the tests start the shell from here."""

import streamlit as st

from cml_app import shell

if __name__ == "__main__":  # pytest imports this file too, looking for doctests
    if call := st.session_state.pop("call for the test", None):
        call()
    shell.run()
