"""A dataset on its way to becoming a batch, from a page, the API or `keepset batch`."""
