"""What the page, the report and the command call the columns of the network's tables."""

_HEADINGS = {
    "a": "Label",
    "b": "Other label",
    "why": "Why",
    "odds_ratio": "Odds ratio",
    "odds_low": "95% from",
    "odds_high": "95% to",
    "partial_q": "q of a direct link",
    "both": "Rows with both",
    "phi": "Correlation",
    "true_phi": "True correlation",
    "residual": "Given the features",
    "true_residual": "True, given the features",
    "label": "Label",
    "rows": "Rows",
    "group": "Stable group",
    "chief_features": "Likelier with",
    "log_loss_saved": "The features predict",
    "linked_to": "Linked directly to",
    "rule": "Rule",
    "rows_with_a": "Rows with the label",
    "rows_with_b": "Rows with the other",
    "q_value": "q",
}
MAIN_PAIR_COLUMNS = ("a", "b", "why", "odds_ratio", "odds_low", "odds_high", "both")


def headings(*columns: str) -> dict[str, str]:
    """Give these columns' headings, in this order."""
    return {column: _HEADINGS[column] for column in columns}
