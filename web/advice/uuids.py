from django.db.models import Expression, F, TextField, Value
from django.db.models.functions import Cast, Replace


def digits(uuid: Expression | F | str) -> Replace:
    """For comparing a UUID with one kept as text. SQLite stores the first without its hyphens."""
    return Replace(Cast(uuid, TextField()), Value("-"), output_field=TextField())
