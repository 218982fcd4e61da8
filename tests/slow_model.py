"""A model that takes its time and little CPU: `python -m tests.slow_model PORT SECONDS`.

It judges by the instruction. Each of three models sees only one of three subtle faults, so a
round must seat them all.
"""

import asyncio
import json
import re
import sys
from contextlib import suppress

SEATS = ("slip", "spill", "topple")
FAILURE = {"start_s": 0, "end_s": 1, "reason": "task_not_completed", "severity": "high"}


def answer(request):
    model = re.search(rb'"model": ?"(\w+)"', request)[1].decode()
    task = re.search(rb"instruction: \\\"(\w+)", request)[1].decode()
    fails = task in ("bad", model)
    look = {
        "evidence": "The cup misses the plate." if fails else "The cup ends on the plate.",
        "failures": [FAILURE | {"place": "the plate"}] if fails else [],
        "verdict": "reject" if fails else "abstain" if task == "unsure" else "keep",
    }
    choice = {"message": {"content": json.dumps(look)}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    return json.dumps({"model": model, "choices": [choice], "usage": usage}).encode()


async def serve(port, delay_s):
    async def converse(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
                body = answer(await reader.readexactly(length))
                await asyncio.sleep(delay_s)
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
        writer.close()

    server = await asyncio.start_server(converse, "127.0.0.1", port, backlog=1024)
    print("Ready", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), float(sys.argv[2])))
