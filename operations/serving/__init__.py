"""Serving: the two web servers, and what an operator watches them by."""
