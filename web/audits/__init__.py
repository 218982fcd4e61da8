"""The audits tab: evidence, alarms, and the release of batches."""
