"""The visitor's data, settings and address: one source of truth for each."""


class EndOfPage(Exception):
    """The page has drawn a question, and can show no more until it is answered. The sidebar goes on."""
