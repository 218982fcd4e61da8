"""The page on which experts judge episodes."""
