"""The customer's gold page: what gold there is, how sure it is, and what to do about it."""
