import streamlit as st


def show() -> None:
    st.info("This page is not built yet.")
