"""What an operator runs: the server, probes, backups, erasure and the log check."""
