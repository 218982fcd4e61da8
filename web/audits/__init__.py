"""The audits tab: evidence against panels and seats, and their alarms."""
