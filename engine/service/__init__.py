"""`spellplan serve`: recognition over HTTP and WebSockets."""
