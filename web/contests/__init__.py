"""The customer's pages for contests."""
