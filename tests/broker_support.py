"""A real mosquitto on loopback, and a link to it that a test can break."""

import json
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress

from arm import needs, run
from live_support import wait_until
from paho.mqtt.client import CallbackAPIVersion, Client

MOSQUITTO = "/usr/sbin/mosquitto"


class Broker:
    """It keeps a subscriber's session through a restart, as a fleet's does."""

    def __init__(self, folder, extra=""):
        needs(MOSQUITTO)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.config = folder / "mosquitto.conf"
        self.config.write_text(
            f"user {run('id', '-un')}per_listener_settings true\nlog_dest none\npersistence true\n"
            f"persistence_location {folder}/\nmax_queued_messages 100000\n"
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n{extra}"
        )
        self.messages = []

    @contextmanager
    def up(self):
        def listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        with subprocess.Popen([MOSQUITTO, "-c", self.config]) as process:
            client, subscribed = (
                Client(CallbackAPIVersion.VERSION2, "office", clean_session=False),
                [],
            )
            try:
                self.process = process
                wait_until(listening)
                client.on_message = lambda _, __, message: self.messages.append(message)
                client.on_subscribe = lambda *_: subscribed.append(True)
                client.connect("127.0.0.1", self.port)
                client.subscribe("#", qos=1)
                client.loop_start()
                wait_until(lambda: subscribed)
                yield
            finally:
                process.terminate()
                process.wait()
                client.loop_stop()

    def events(self):
        arrived = [
            json.loads(m.payload) for m in list(self.messages) if m.topic.endswith("/events")
        ]
        return list({event["id"]: event for event in arrived}.values())

    def statuses(self):
        return [m.payload for m in self.messages if m.topic.endswith("/status")]


class MobileLink:
    """A proxy to the broker. It hangs up on a client that sends the bytes `forbidden`."""

    def __init__(self, broker_port, forbidden=None):
        self._broker_port, self._forbidden = broker_port, forbidden
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        self.connections = []  # pairs of the vehicle's end and the broker's end
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                vehicle, _ = self._server.accept()
                broker = socket.create_connection(("127.0.0.1", self._broker_port))
                self.connections.append((vehicle, broker))
                for ends in ((vehicle, broker), (broker, vehicle)):
                    threading.Thread(target=self._forward, args=ends, daemon=True).start()

    def _forward(self, source, target):
        """When one end goes, the other is not told."""
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if self._forbidden and self._forbidden in data:
                    source.shutdown(socket.SHUT_RDWR)
                    return
                target.sendall(data)

    def close(self):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()
        for ends in self.connections:
            for end in ends:
                end.close()
