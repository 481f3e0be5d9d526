"""Which labels go together, and why."""
