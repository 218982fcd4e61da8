"""The release: experts check a growing random share of a delivery, until its bound holds."""
