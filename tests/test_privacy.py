"""A default run contacts no host, and writes nothing in the home folder."""

import os
import shutil
import subprocess

import pytest

from conftest import COMMAND, FEED


def run_at_home(home, *wrapper):
    """With next to no variables: ours hold ORT_DISABLE_TELEMETRY, and CI's may stop it too."""
    home.mkdir()
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    subprocess.run([*wrapper, *COMMAND, "run", FEED], env=env, check=True, capture_output=True)


def test_nothing_is_written_in_the_home_folder(tmp_path):
    run_at_home(tmp_path / "home")
    assert list((tmp_path / "home").rglob("*")) == []


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace on PATH")
def test_no_host_is_contacted(tmp_path):
    trace = tmp_path / "trace"
    # Importing urllib3 opens a socket to see whether IPv6 exists, so it is their use that counts.
    # Each use is also refused, so that nothing leaves the machine if this test fails.
    uses = "connect,sendto,sendmsg,sendmmsg"
    calls = [f"--trace={uses},execve", f"--inject={uses}:error=EACCES"]
    run_at_home(tmp_path / "home", "strace", "--follow-forks", "--output", trace, *calls)
    assert "execve(" in trace.read_text()
    assert "AF_INET" not in trace.read_text()
