"""Real git hosts on loopback, as the fixtures `https_git` and `ssh_git`."""

import os
import pwd
import secrets
import shutil
import socket
import ssl
import subprocess
import threading
import time
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from facts.mirrors.transport import ISOLATED_ENV, Credentials, generate_deploy_key
from tests.repos import Repo

LOOPBACK = "127.0.0.1"


class HttpsGit(ThreadingHTTPServer):
    """Set `override` to a function of the request handler to answer in git's place."""

    def __init__(self, root):
        super().__init__((LOOPBACK, 0), _GitHandler)
        self.root, self.repo = root, Repo(root / "acme" / "shop.git")
        self.url = f"https://{LOOPBACK}:{self.server_port}/acme/shop.git"
        self.credentials = Credentials(token=secrets.token_hex(16))
        self.ca_bundle = root / "ca.pem"
        self.override, self.requests = None, []
        _write_certificate(self.ca_bundle, root / "key.pem")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.ca_bundle, root / "key.pem")
        self.socket = context.wrap_socket(self.socket, server_side=True)


class _GitHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        login = b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if self.server.override:
            self.server.override(self)
        elif login.partition(":")[2] == self.server.credentials.token:
            self.run_backend()
        else:
            self.reply(401, {"WWW-Authenticate": 'Basic realm="git"'})

    do_POST = do_GET

    def run_backend(self):
        path, _, query = self.path.partition("?")
        env = {
            **ISOLATED_ENV,
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(["git", "http-backend"], input=request, env=env, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.reply(int(headers.pop("Status", "200")[:3]), headers, body)

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def _write_certificate(certificate_file, key_file):
    """Self-signed, so it is its own authority. Long-lived, since tests move the clock."""
    key, years = ec.generate_private_key(ec.SECP256R1()), timedelta(days=3650)
    name, now = x509.Name.from_rfc4514_string("CN=Test git host"), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - years, now + years)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, layout = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    certificate_file.write_bytes(certificate.public_bytes(pem))
    key_file.write_bytes(key.private_bytes(pem, layout, serialization.NoEncryption()))


class SshGit:
    """`known_hosts` is the line that pins this host; `authorize` adds a deploy key."""

    def __init__(self, root, sshd):
        self.root, self.sshd, self.repo = root, sshd, Repo(root / "shop.git")
        with socket.create_server((LOOPBACK, 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = (
            f"ssh://{pwd.getpwuid(os.getuid()).pw_name}@{LOOPBACK}:{self.port}{self.repo.path}"
        )
        private, public = generate_deploy_key()
        self.credentials = Credentials(ssh_key=private)
        self.authorize(public)

    def authorize(self, public_key):
        with (self.root / "authorized_keys").open("a") as file:
            file.write(f"restrict {public_key}\n")

    def start(self):
        """Each start has a new host key."""
        private, public = generate_deploy_key()
        self.known_hosts = f"[{LOOPBACK}]:{self.port} {public}"
        key, config, log = (self.root / name for name in ("host_key", "sshd_config", "log"))
        key.touch(mode=0o600)
        key.write_text(private)
        log.write_text("")
        config.write_text(
            f"ListenAddress {LOOPBACK}:{self.port}\nHostKey {key}\nPidFile none\n"
            f"AuthorizedKeysFile {self.root}/authorized_keys\nStrictModes no\n"
            f"AuthenticationMethods publickey\nSetEnv HOME={self.root}\nPermitUserRC no\n"
        )
        self.process = subprocess.Popen([self.sshd, "-D", "-f", config, "-E", log])
        while "Server listening" not in log.read_text():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.01)

    def stop(self):
        self.process.terminate()
        self.process.wait()


@pytest.fixture
def https_git(tmp_path_factory):
    """Has `url`, `repo`, `credentials` and `ca_bundle`. The repository starts empty."""
    with HttpsGit(tmp_path_factory.mktemp("https")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def ssh_git(tmp_path_factory):
    """Has `url`, `repo`, `credentials` and `known_hosts`. The repository starts empty."""
    sshd = shutil.which("sshd") or shutil.which("sshd", path="/usr/sbin")
    if not sshd:
        pytest.skip("sshd is not installed (openssh-server)")
    if os.getuid() == 0:
        # As root, sshd needs this empty folder, which its service would otherwise create.
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    server = SshGit(tmp_path_factory.mktemp("ssh"), sshd)
    server.start()
    yield server
    server.stop()
