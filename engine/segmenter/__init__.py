"""Where the words may lie, as strings of broad sounds. It knows nothing of rules."""
