"""Sends the journal's events to an MQTT broker, in order and at least once."""

import json
import queue
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from steerwake.core.errors import InputError, notices
from steerwake.edge.fleet.journal import Event, Journal
from steerwake.edge.fleet.settings import MqttSettings

_BATCH = 20
_POLL_SECONDS = 0.5
_DISK_ERRORS = (sqlite3.Error, OSError, InputError)


def _client(settings: MqttSettings, status: str) -> Client:
    client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
    if settings.tls:  # paho verifies the certificate and the host name
        files = (settings.ca_file, settings.cert_file, settings.key_file)
        client.tls_set(*(str(file) if file else None for file in files))  # type: ignore[arg-type]
    if settings.username:
        file = settings.password_file
        client.username_pw_set(settings.username, file.read_text().rstrip("\r\n") if file else None)
    client.will_set(status, "offline", qos=1, retain=True)
    client.reconnect_delay_set(1, 10)
    client.connect_async(settings.host, settings.port or (8883 if settings.tls else 1883), 30)
    return client


class Uplink:
    def __init__(
        self,
        settings: MqttSettings,
        name: str,
        journal: Journal,
        unwritten: Callable[[], list[Event]],
    ) -> None:
        """`unwritten` gives the events that wait for the journal, as they do on a full disk."""
        # No name can add a level or a wildcard to the topic.
        self._topic = f"{quote(settings.prefix)}/{quote(name, safe='')}"
        self._journal, self._unwritten, self._host = journal, unwritten, settings.host
        try:
            self._client = _client(settings, f"{self._topic}/status")
        except (OSError, ValueError) as error:
            raise InputError(f"[mqtt]: check its port and its files: {error}") from error
        self._answers: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
        self._closing, self._complaint = threading.Event(), ""
        # Also kept here, as a full disk cannot record them.
        self._sent, self._sent_unwritten = 0, set[str]()
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = lambda *_: self._complain(
            "cannot connect, or its certificate is not trusted"
        )
        self._client.on_publish = lambda _, __, number, reason, ___: self._answers.put(
            (number, reason)
        )
        self._client.loop_start()
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)
        self._thread.start()

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            notices.warning("%s: %s; events wait in the journal", self._host, complaint)
        self._complaint = complaint

    def _on_connect(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            self._complain(f"refused the connection ({reason})")
        else:
            client.publish(f"{self._topic}/status", "online", retain=True)

    def _deliver(self, events: list[str]) -> bool:
        """paho sends again by itself, in order, what a lost connection left unanswered."""
        unanswered = {
            self._client.publish(f"{self._topic}/events", event, qos=1).mid for event in events
        }
        accepted = True
        while unanswered:
            try:
                number, reason = self._answers.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if self._closing.is_set() and not self._client.is_connected():
                    return False
                continue
            if number in unanswered and reason.is_failure:
                self._complain(f"refused an event ({reason})")
                accepted = False
            unanswered.discard(number)
        return accepted

    def _send_some(self) -> bool:
        """False if there is nothing to send, or the broker does not take it."""
        # In this order, an event that moves to the journal meanwhile is in one list or both.
        unwritten, written = self._unwritten(), []
        with suppress(*_DISK_ERRORS):
            written = self._journal.unsent(self._sent, _BATCH)
        self._sent_unwritten &= {event["id"] for event in unwritten}
        stranded = [e for e in unwritten if e["id"] not in self._sent_unwritten][:_BATCH]
        events = [event for _, event in written] or list(map(json.dumps, stranded))
        if not (events and self._deliver(events)):
            return False
        if written:
            self._sent = written[-1][0]
            with suppress(*_DISK_ERRORS):
                self._journal.mark_sent(self._sent)
        else:
            self._sent_unwritten.update(event["id"] for event in stranded)
        return True

    def _run(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(_POLL_SECONDS)
            while self._client.is_connected() and self._send_some():
                pass

    def close(self, patience: float = 5.0) -> None:
        self._closing.set()
        self._thread.join(patience)
        if self._client.is_connected():  # a clean goodbye cancels the will
            self._client.publish(f"{self._topic}/status", "offline", retain=True)
            self._client.disconnect()
            self._client.loop_stop()
