"""What leaves Keepset: datasets, lists, tables, the quality report and webhooks."""
