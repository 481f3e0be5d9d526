"""Two decoders of one model."""
