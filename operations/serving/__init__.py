"""Serving: the web server, and the probes and metrics that an operator watches it by."""
