"""AppTest draws nothing for an `st.App`, so the tests start the shell from here."""

import streamlit as st

from cml_app import shell
from cml_app.session import datasets

if __name__ == "__main__":  # pytest imports this file too, looking for doctests
    if "upload for the test" in st.session_state:
        data, extra = st.session_state.pop("upload for the test")
        datasets.use_upload(data, **extra)
    shell.run()
