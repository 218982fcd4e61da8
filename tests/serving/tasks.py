from django.conf import settings

from jobs import actions


def task(queue):
    """As `jobs.actions.task`, for a test's own task, which `keepset.tasks` does not name."""

    def register(function):
        path = f"{function.__module__}.{function.__name__}"
        settings.KEEPSET_TASKS[path] = path
        return actions.task(queue)(function)

    return register
