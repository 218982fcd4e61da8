"""Episodes that are made again: by the customer's pipeline, or by a fix that Keepset applies."""
