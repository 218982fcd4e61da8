"""The manual's shell commands, run as they are written."""

import re
import shlex
import sys

from tests.needs import ROOT


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    return [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]


def follow(page, keepset, **variables):
    """Returns all that was printed. `variables` replace the examples in `export` lines."""
    said, start = [], keepset.folder
    for program, *arguments in commands(page):
        match program, arguments:
            case "keepset", ["serve"]:
                with keepset.start("serve", "--port", 0) as server:
                    said.append(server.stdout.readline())
                    server.terminate()
            case "keepset", _:
                said.append(keepset(*(sys.executable if a == "python3" else a for a in arguments)))
            case "export", [setting]:
                name = setting.partition("=")[0]
                keepset.env[name] = variables[name]
            case "cd", [folder]:
                keepset.folder /= folder
            case "uv", ["tool", "install", "."]:
                continue
            case _:
                raise AssertionError(f"{page} runs {program}, which no test does")
    keepset.folder = start
    return "".join(said)
