"""A kube-apiserver and its etcd, on loopback. There is no node, so nothing is ever run."""

import json
import secrets
import ssl
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx
import trustme

from tests.deploy.programs import need
from tests.service.apache_kafka import free_ports
from tests.service.workers import eventually


@contextmanager
def api_server(folder):
    """Gives a client for it, and leaves a `kubeconfig` in the folder."""
    etcd_port, peer_port, port = free_ports(3)
    etcd, peer = (f"http://127.0.0.1:{number}" for number in (etcd_port, peer_port))
    url, token = f"https://127.0.0.1:{port}", secrets.token_hex()
    authority = trustme.CA()
    leaf = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    leaf.private_key_pem.write_to_path(folder / "key.pem")
    leaf.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    (folder / "kubeconfig").write_text(json.dumps(_kubeconfig(url, token)))
    options = {
        need("etcd"): {
            "listen-client-urls": etcd,
            "advertise-client-urls": etcd,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
        },
        need("kube-apiserver"): {
            "etcd-servers": etcd,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "tls-cert-file": "cert.pem",
            "tls-private-key-file": "key.pem",
            "token-auth-file": "tokens.csv",
            "service-account-issuer": url,
            "service-account-key-file": "key.pem",
            "service-account-signing-key-file": "key.pem",
            "service-cluster-ip-range": "10.0.0.0/24",
        },
    }
    with ExitStack() as stack:
        log, processes = stack.enter_context((folder / "log").open("wb")), []
        for program, flags in options.items():
            command = [program, *(f"--{name}={value}" for name, value in flags.items())]
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        client = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=folder / "ca.pem"),
            trust_env=False,
            timeout=60,
        )

        def ready():
            assert all(each.poll() is None for each in processes), (folder / "log").read_text()
            with suppress(httpx.TransportError):
                return client.get("/readyz").is_success

        eventually(ready, "the API server")
        yield stack.enter_context(closing(client))


def _kubeconfig(url, token):
    cluster = {"server": url, "certificate-authority": "ca.pem"}
    return {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
