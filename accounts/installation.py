"""One secret key for all servers, or each would refuse the others' sessions and links."""

from django.utils.crypto import salted_hmac

from accounts.models import Installation
from inputs.errors import BadInput


def ensure_same_secret_key() -> None:
    """Refuses a secret key other than that of the first server to start on this database."""
    ours = _mark()
    first, _ = Installation.objects.get_or_create(pk=1, defaults={"secret_key_mark": ours})
    if first.secret_key_mark != ours:
        raise BadInput(
            "This machine's secret key is not the one that this database's web servers use. Set "
            "KEEPSET_SECRET_KEY to theirs, which may be the file secret_key in their KEEPSET_HOME. "
            "To change every server to this one, and log everyone out, run "
            "`keepset manage adopt_secret_key`."
        )


def adopt_secret_key() -> None:
    Installation.objects.update_or_create(pk=1, defaults={"secret_key_mark": _mark()})


def _mark() -> str:
    return salted_hmac("installation", "secret key", algorithm="sha256").hexdigest()
