"""Bearer tokens and TLS, and rotating them while the server runs."""

import grpc
import pytest
import trustme

from harness import Client, cli, eventually

BAD_TOKEN = "UNAUTHENTICATED/TOKEN_INVALID"


def reading(server, site, token):
    server.metadata = [("authorization", f"Bearer {token}")]
    return server.outcome("ReadArtifact", **site.put())


def issue(folder, ca, name="127.0.0.1"):
    folder.mkdir(exist_ok=True)
    certificate = ca.issue_cert(name)
    for file, blob in (
        ("ca", ca.cert_pem),
        ("cert", certificate.cert_chain_pems[0]),
        ("key", certificate.private_key_pem),
    ):
        blob.write_to_path(folder / file)
    return ["--tls-cert", folder / "cert", "--tls-key", folder / "key"]


def handshakes(server, ca):
    try:
        return bool(Client(server.address, grpc.ssl_channel_credentials(ca.cert_pem.bytes())).health())
    except grpc.RpcError:
        return False


def test_scopes_and_the_callers_name(start, site, tmp_path):
    (tokens := tmp_path / "tokens").write_bytes(
        b"\xef\xbb\xbf# who\r\nviewer read hush-r\r\n\r\nwriter\texport  hush-w\r\n"
    )
    server = start("--token-file", tokens)
    assert server.health() == "SERVING"
    assert server.outcome("ListArtifacts") == BAD_TOKEN
    for token, read, export in (
        ("hush", BAD_TOKEN, BAD_TOKEN),
        ("hush-r", "OK", "PERMISSION_DENIED/SCOPE_MISSING"),
        ("hush-w", "OK", "OK"),
    ):
        assert reading(server, site, token) == read
        assert server.outcome("ExportToPath", **site.put(), **site.to()) == export
    server.stop()
    callers = [line.get("caller") for line in server.events("call")]
    assert callers == [None, None, None, "viewer", "viewer", "writer", "writer"]
    assert "hush" not in server.output()


def test_tokens_rotate_and_a_bad_file_keeps_the_last_good_set(start, site, tmp_path):
    (tokens := tmp_path / "tokens").write_text("a read hush-1")
    server = start("--token-file", tokens)
    tokens.write_text("a read hush-2")
    eventually(lambda: reading(server, site, "hush-1") == BAD_TOKEN)
    for count, spoil in enumerate((lambda: tokens.write_text("hush-3"), tokens.unlink, tokens.touch), 1):
        spoil()
        eventually(lambda count=count: len(server.events("reload_failed")) >= count)
        assert reading(server, site, "hush-2") == "OK"
    tokens.write_text("# nobody")
    eventually(lambda: reading(server, site, "hush-2") == BAD_TOKEN)
    assert "hush" not in server.output()


def test_certificates_rotate_and_half_a_rotation_keeps_the_old_pair(start, tmp_path):
    old, new = trustme.CA(), trustme.CA()
    server = start(*issue(tmp_path, old))
    assert handshakes(server, old)
    assert not handshakes(server, new)
    issue(tmp_path / "next", new)
    (tmp_path / "next/cert").rename(tmp_path / "cert")
    eventually(lambda: server.events("reload_failed"))
    assert handshakes(server, old)
    (tmp_path / "next/key").rename(tmp_path / "key")
    eventually(lambda: handshakes(server, new))
    assert not handshakes(server, old)


def test_mutual_tls_names_the_caller(start, tmp_path):
    ca = trustme.CA()
    server = start(*issue(tmp_path, ca), "--tls-client-ca", tmp_path / "ca")
    assert not handshakes(server, ca)
    client = [*issue(tmp_path / "client", ca, "publisher.example"), "--tls-ca", tmp_path / "ca"]
    assert cli("list", "--server", server.address, *client).returncode == 0
    assert eventually(lambda: server.events("call"))[0]["caller"] == "publisher.example"


def test_the_cli_speaks_tokens_over_tls(start, tmp_path):
    (tmp_path / "tokens").write_text("a read hush")
    server = start(*issue(tmp_path, trustme.CA()), "--token-file", tmp_path / "tokens")
    command = ("list", "--server", server.address, "--tls-ca", tmp_path / "ca")
    assert "TOKEN_INVALID" in cli(*command).stderr
    assert cli(*command, env={"ARTIFACTD_TOKEN": "hush"}).returncode == 0
    env = {"ARTIFACTD_TOKEN": "hush", "SSL_CERT_FILE": str(tmp_path / "ca")}
    assert cli("list", "--server", server.address, "--tls", env=env).returncode == 0


def test_the_cli_keeps_a_token_off_a_plain_network(server):
    result = cli("list", "--server", server.address.replace("127.0.0.1", "0.0.0.0"), "--token", "hush")
    assert result.returncode != 0
    assert "--tls" in result.stderr


@pytest.mark.parametrize("protection", ["none", "tls", "tokens"])
def test_an_open_listener_needs_both_tls_and_credentials(tmp_path, protection):
    (tmp_path / "tokens").write_text("a read hush")
    flags = {
        "none": [],
        "tls": issue(tmp_path, trustme.CA()),
        "tokens": ["--token-file", tmp_path / "tokens"],
    }
    result = cli("serve", "--listen", "0.0.0.0:0", *flags[protection])
    assert result.returncode != 0
    assert "--trust-network" in result.stderr
