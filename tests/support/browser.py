"""Headless Chromium, driven over the pipe of its DevTools protocol."""

import json
import os
import subprocess
import time
from contextlib import contextmanager

from support.process import HUNG_SECONDS

_FLAGS = (
    *("--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
)
_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}


@contextmanager
def chromium(program, profile):
    # Chromium reads commands from descriptor 3, and answers on 4.
    shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    command = [*shell, program, *_FLAGS, f"--user-data-dir={profile}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()


class Tab:
    def __init__(self, process):
        self._process, self._unread, self._session = process, b"", {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while "id" not in (answer := self._receive()):
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, file, width=1280, height=900, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[preference])
        self.events.clear()
        self.call("Page.navigate", url=file.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_until(self, condition):
        """Wait for something that the page does in a later task, such as on `hashchange`."""
        deadline = time.monotonic() + HUNG_SECONDS
        while not self.value(condition):
            assert time.monotonic() < deadline, condition
            time.sleep(0.01)

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else "" if key in _KEY_CODES else key
            event = {"key": key, "windowsVirtualKeyCode": _KEY_CODES.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def _receive(self):
        while b"\0" not in self._unread:
            block = self._process.stdout.read1(1 << 20)
            assert block, "Chromium has stopped"
            self._unread += block
        raw, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(raw)
        if "method" in message:
            self.events.append(message)
        return message
