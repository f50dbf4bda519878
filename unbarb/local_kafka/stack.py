"""`unbarb up`: what the compose file starts, as child processes."""

import logging
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import platformdirs

from unbarb.local_kafka.broker import Broker, free_port, node_settings
from unbarb_shared.errors import ConfigError, UnbarbError, require

logger = logging.getLogger(__name__)

_STOP_SECONDS = 30


def run_stack(inputs: list[str], folder: Path | None, kafka_port: int, port: int) -> None:
    """Run until Ctrl-C, or until one of the parts fails."""
    require("confluent_kafka", "kafka")
    require("uvicorn", "serve")
    for flag, number in (("--kafka-port", kafka_port), ("--port", port)):
        _check_free(flag, number)
    folder = folder or platformdirs.user_state_path("unbarb") / "kafka"
    address = f"127.0.0.1:{kafka_port}"
    commands = [["classify"], ["neutralize"], ["serve", "--port", str(port)]]
    commands += [["extract", *inputs]] if inputs else []
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32":  # the children would outlive a closed terminal
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        logger.info("Starting Apache Kafka on %s, with its topics in %s", address, folder)
        broker = Broker(folder, node_settings(1, kafka_port, {1: free_port()}))
        running.callback(broker.stop)
        broker.start()
        broker.wait_until_ready()
        services: dict[str, subprocess.Popen[bytes]] = {}
        running.callback(_stop, services)
        for name, *arguments in commands:
            command = [sys.executable, "-m", "unbarb", name, "--kafka", address, *arguments]
            services[name] = subprocess.Popen(command, start_new_session=True)
        while broker.process and broker.process.poll() is None:
            for name, service in services.items():
                if service.poll():
                    raise UnbarbError(f"{name} failed, so the stack has stopped")
            time.sleep(0.2)
        raise UnbarbError(f"Apache Kafka stopped: see {broker.log}")


def _check_free(flag: str, port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        raise ConfigError(f"port {port} is in use: choose another with {flag}") from None


def _stop(services: dict[str, subprocess.Popen[bytes]]) -> None:
    for service in services.values():
        service.terminate()
    for service in services.values():
        with suppress(subprocess.TimeoutExpired):
            service.wait(_STOP_SECONDS)
        service.kill()
