"""The advice tab: what uncertified evaluators say of each batch."""
