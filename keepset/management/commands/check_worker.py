import socket
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils import timezone

from jobs.heartbeats import SILENT_AFTER
from jobs.models import Heartbeat


class Command(BaseCommand):
    help = "Exit 1 unless a worker on this machine has been heard from lately."
    # They would import every page, and a supervisor asks often.
    requires_system_checks = ()

    def handle(self, *_: Any, **__: Any) -> None:
        heard = Heartbeat.objects.filter(at__gt=timezone.now() - SILENT_AFTER)
        machines = {name.rpartition("-")[0] for name in heard.values_list("name", flat=True)}
        if socket.gethostname() not in machines:
            raise CommandError("No worker on this machine has been heard from lately.")
