#!/usr/bin/env python
import os
import sys

from django.core.management import execute_from_command_line

from inputs.errors import BadInput

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "keepset.settings")
    try:
        execute_from_command_line(sys.argv)
    except BadInput as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
