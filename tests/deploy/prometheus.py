"""A real Prometheus that scrapes workers and evaluates the shipped rules, each second."""

import contextlib
import json
import subprocess
import time

import httpx

from tests.deploy.programs import need
from tests.service.apache_kafka import free_ports
from tests.service.workers import eventually


class Prometheus:
    def __init__(self, folder, workers, rules):
        targets = [f"127.0.0.1:{worker.port}" for worker in workers]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(rules)],
            "scrape_configs": [{"job_name": "podsum", "static_configs": [{"targets": targets}]}],
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))
        address = f"127.0.0.1:{free_ports(1)[0]}"
        command = [
            need("prometheus"),
            f"--config.file={folder}/prometheus.yml",
            f"--storage.tsdb.path={folder}/data",
            f"--web.listen-address={address}",
        ]
        self._log = folder / "prometheus.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(command, stderr=log)
        self._http = httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60)

    def close(self):
        self._process.kill()
        self._process.wait()

    def ready(self):
        def answers():
            assert self._process.poll() is None, self._log.read_text()
            with contextlib.suppress(httpx.TransportError):
                return self._http.get("/-/ready").is_success

        eventually(answers, "Prometheus to be ready")

    def series(self, query, at=""):
        """The labels and the value of each."""
        answer = self._http.get("/api/v1/query", params={"query": query, "time": at}).json()
        assert answer["status"] == "success", answer
        return [(found["metric"], float(found["value"][1])) for found in answer["data"]["result"]]

    def values(self, query, at=""):
        return [value for _, value in self.series(query, at)]

    def snapshot(self, queries):
        """The values of each query, just after a new and successful scrape of each worker."""
        fresh = f"min(timestamp(up)) > {time.time()} and min(up) == 1"

        def read():
            at = time.time()
            found = self.values(fresh, at) and {q: self.values(q, at) for q in queries}
            return self.values(fresh, at) and found  # a scrape under way may have timed out since

        return eventually(read, "a scrape of each worker")
