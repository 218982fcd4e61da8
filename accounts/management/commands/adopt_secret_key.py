from typing import Any

from django.core.management.base import BaseCommand

from accounts.installation import adopt_secret_key


class Command(BaseCommand):
    help = "Make this machine's secret key the one that every web server must have."

    def handle(self, *_: Any, **__: Any) -> None:
        adopt_secret_key()
        self.stdout.write("Adopted. Restart every web server with this key.")
