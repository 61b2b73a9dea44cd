"""Audio of any length: windows, live streams and batches."""
