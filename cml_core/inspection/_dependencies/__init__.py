"""Which labels go together, and why: the label network in sentences, tables and figures."""
