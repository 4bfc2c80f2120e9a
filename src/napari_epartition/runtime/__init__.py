"""How work is run: compiled, in threads or on a cluster, with progress."""
