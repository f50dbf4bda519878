"""A real PostgreSQL, on a free port of this machine."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from glob import glob
from pathlib import Path

import psycopg
import pytest

from conftest import free_port


class Postgresql:
    def __init__(self, programs, folder, durable):
        self._programs, self._folder, self._durable = programs, folder, durable
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._port = free_port()
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--username=unbarb", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def start(self):
        settings = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync={self._durable}"
        self._run("pg_ctl", "start", "--timeout=180", "--log=log", f"--options={settings}")

    def stop(self):
        self._run("pg_ctl", "stop", "--timeout=180", "--mode=fast")

    def new_database(self):
        """The URL of an empty schema, which is far quicker to make than a database."""
        server = f"postgresql://unbarb@127.0.0.1:{self._port}/postgres"
        name = f"test{uuid.uuid4().hex}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{server}?options=-csearch_path%3D{name}"

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "--pgdata=data"]
        subprocess.run(
            command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def running_postgresql(durable=False):
    found = shutil.which("initdb") or max(glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    if not found:
        assert not os.environ.get("REQUIRE_POSTGRESQL"), "PostgreSQL is not installed"
        pytest.skip("needs PostgreSQL's initdb on PATH")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgresql(Path(found).parent, folder, durable)
        server.start()
        try:
            yield server
        finally:
            server.stop()
