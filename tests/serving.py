"""`unbarb serve`, as a separate process on a free port."""

import re
import subprocess
from contextlib import contextmanager

from conftest import COMMAND, ENVIRONMENT


@contextmanager
def serving(*arguments, env=None, **streams):
    process = subprocess.Popen(
        [*COMMAND, "serve", "--port", "0", *map(str, arguments)],
        stderr=subprocess.PIPE,
        env={**ENVIRONMENT, **(env or {})},
        **streams,
    )
    try:
        process.url = re.search(r"http://\S+", process.stderr.readline().decode())[0]
        yield process
    finally:
        process.kill()
        process.wait()
