"""A real Prometheus on loopback."""

import http.client
import json
import urllib.parse
from typing import Any, Mapping, Optional, Sequence

from .exposition import Labels
from .paths import write
from .process import DEADLINE, Argument, Background, free_port


class Prometheus(Background):
    """Scrapes HOST:PORT targets as the job "pmcd" for a `with` block.

    `job` adds keys to the scrape config, such as `scheme` or `basic_auth`.
    """

    def __init__(
        self,
        *targets: str,
        interval: str = "250ms",
        rule_files: Sequence[Argument] = (),
        job: Optional[Mapping[str, Any]] = None,
    ) -> None:
        super().__init__()
        self.port = free_port()
        scrape = {"job_name": "pmcd", "static_configs": [{"targets": targets}], **(job or {})}
        config = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": [str(path) for path in rule_files],
            "scrape_configs": [scrape],
        }
        self.command = [
            "prometheus",
            f"--config.file={write(self.directory / 'prometheus.yml', json.dumps(config))}",
            f"--storage.tsdb.path={self.directory / 'data'}",
            f"--web.listen-address=127.0.0.1:{self.port}",
        ]

    def wait_ready(self) -> None:
        self.wait_log("Server is ready to receive web requests")

    def api(self, endpoint: str, **parameters: object) -> Any:
        """The `data` of the answer from /api/v1/ENDPOINT."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE)
        try:
            connection.request("GET", f"/api/v1/{endpoint}?{urllib.parse.urlencode(parameters)}")
            answer = json.load(connection.getresponse())
        finally:
            connection.close()
        if answer["status"] != "success":
            raise AssertionError(f"{endpoint} {parameters}: {answer['error']}")
        return answer["data"]

    def query(self, expression: str, **parameters: object) -> list[tuple[Labels, float]]:
        """An instant vector."""
        result = self.api("query", query=expression, **parameters)["result"]
        return [(series["metric"], float(series["value"][1])) for series in result]

    def wait_for(self, expression: str) -> list[tuple[Labels, float]]:
        """The first answer that is not empty. The first scrape comes after about 5 s."""
        return self.wait(lambda: self.query(expression), f"an answer to {expression}")
