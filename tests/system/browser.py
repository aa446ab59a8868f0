"""Headless Chromium, driven by the DevTools protocol over a pair of pipes."""

import base64
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from harness import Background

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
]
# Chromium reads commands from descriptor 3 and answers on 4.
ON_PIPES = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]


class Browser(Background):
    """One tab. `problems` holds its script errors and policy violations since it was opened."""

    def __init__(self) -> None:
        super().__init__(stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.command = [
            *ON_PIPES,
            "chromium",
            *FLAGS,
            f"--user-data-dir={self.directory / 'profile'}",
        ]
        if os.geteuid() == 0:
            self.command.append("--no-sandbox")
        self.problems: list[Any] = []
        self.requests: list[str] = []
        self._unread = b""
        self._last_id = 0
        self._session: dict[str, str] = {}

    def wait_ready(self) -> None:
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def finish(self) -> None:
        """Its helpers write to the profile until it has shut them down."""
        self._session = {}
        self.call("Browser.close")
        self.process.wait(60)

    def _receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self._unread:
            more = self.process.stdout.read(1 << 20)
            if not more:
                raise AssertionError(f"the browser ended:\n{self.log}")
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def _note(self, method: str, details: Any) -> None:
        if method == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif method == "Runtime.exceptionThrown":
            self.problems.append(details)
        elif method == "Log.entryAdded" and details["entry"]["source"] != "network":
            self.problems.append(details)

    def call(self, method: str, **parameters: object) -> Any:
        assert self.process.stdin
        self._last_id += 1
        command = {"id": self._last_id, "method": method, "params": parameters, **self._session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != self._last_id:
            self._note(message.get("method", ""), message.get("params"))
        if "error" in message:
            raise AssertionError(f"{method}: {message['error']}")
        return message["result"]

    def resize(self, width: int, height: int = 800) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def prefer(self, scheme: str) -> None:
        """Takes "light" or "dark"."""
        self.call(
            "Emulation.setEmulatedMedia",
            features=[{"name": "prefers-color-scheme", "value": scheme}],
        )

    def open(self, url: str, scripts: bool = True) -> None:
        self.call("Page.navigate", url="about:blank")
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.resize(1280)
        self.problems, self.requests = [], []
        self.call("Page.navigate", url=url)
        self.wait_for("location.protocol == 'http:' && document.readyState == 'complete'")

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{expression}: {answer['result']}")
        return answer["result"].get("value")

    def wait_for(self, expression: str) -> None:
        self.wait(lambda: bool(self.evaluate(expression)), expression)

    def texts(self, selector: str) -> list[str]:
        """The visible text of each element, with single spaces."""
        found = self.evaluate(f"[...document.querySelectorAll({selector!r})].map(e => e.innerText)")
        return [" ".join(text.split()) for text in found]

    def screenshot(self, path: Path) -> None:
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        image = self.call(
            "Page.captureScreenshot", captureBeyondViewport=True, clip={**size, "scale": 1}
        )
        path.write_bytes(base64.b64decode(image["data"]))
