"""Reading definitions that are written in YAML 1.2."""

import json

import pytest

from harness import EXAMPLES, cli
from origin import redirect
from samples import pack

SAMPLE = EXAMPLES / "definitions/room-booking.yaml"


def inspect(server, text):
    return server.call("InspectArtifact", artifact_yaml=text)


@pytest.mark.parametrize(
    "text, value",
    [
        ("[no, On, y, 12:30:00, 2026-01-31, 1_000, 0b1, 1.2.3, =, .]", None),
        (
            "[~, Null, TRUE, False, 010, -7, 0o17, 0x1F, 1e3, .5, 1.]",
            [None, None, True, False, 10, -7, 15, 31, 1000, 0.5, 1],
        ),
        ("['1', \"true\", !!str 1, ! 2, !!int '3', !!float 4]", ["1", "true", "1", "2", 3, 4]),
        ("{1: a, true: b, ~: c, 1.50: d, 0x10: e}", {"1": "a", "true": "b", "": "c", "1.5": "d", "16": "e"}),
        ("{a: &x {b: 1}, <<: *x, c: &x 2, d: *x}", {"a": {"b": 1}, "<<": {"b": 1}, "c": 2, "d": 2}),
        (r"""["\ud83d\udea8 \\ud83d", '\ud83d', \\\ud83d]""", ["🚨 \\ud83d", r"\ud83d", r"\\\ud83d"]),
        ("[a\u2028b, 'c\x85d', Why?, \"e\\/\"]", ["a\u2028b", "c\x85d", "Why?", "e/"]),
    ],
)
def test_scalars_are_those_of_yaml_1_2(server, text, value):
    reply = inspect(server, f"%YAML 1.2\n---\nkind: form\nprobe: {text}\n...\n")
    assert reply["sections"]["metadata"]["extra"]["probe"] == (value or text.strip("[]").split(", "))


@pytest.mark.parametrize(
    "text, value",
    [
        ('"a\x92b\x7f"', "a\x92b\x7f"),
        ("[a\ufffe\uffff,\n\ufeffb]", ["a\ufffe\uffff", "\ufeffb"]),
        ('[\ufdd0\u2028, "\\ufdd1\x85"]', ["\ufdd0\u2028", "\ufdd1\x85"]),
        ('[\U00100000\x7f, "\\U00100001\x80"]', ["\U00100000\x7f", "\U00100001\x80"]),
        ("|\n  \tDear tenant,\n  Welcome.\n", "\tDear tenant,\nWelcome.\n"),
        (">- # c\r\n\r\n  \tone\r\n  two\r\n  three", "\n\tone\ntwo three"),
        ("\n- >\n  \ta\n\n  b\n- >\n  \ta\n   b\n- >\n  \ta\n", ["\ta\n\nb\n", "\ta\n b\n", "\ta\n"]),
        ("\n- |\n  \ta\n- 'b |\n  \tc'\n- >\n  d >\n  \te\n", ["\ta\n", "b | c", "d >\n\te\n"]),
        ("[?x, {?y: 1}, ? z]", ["?x", {"?y": 1}, {"z": None}]),
        ('[:x, &a :y, {"b" :1, "c"::d}]', [":x", ":y", {"b": 1, "c": ":d"}]),
        ("{a:, b: 'c:,', d:}", {"a": None, "b": "c:,", "d": None}),
        ('["a \\\n\n  b", "c\\\\\n\n  d"]', ["a  b", "c\\\nd"]),
        ("{a :: 1, b:}", {"a :": 1, "b": None}),
        ("|\n  x", "x\n"),
        ("|\n  x\n   ", "x\n \n"),
        ("|+\n  x\n\n  ", "x\n\n"),
        ("\n- |2+\n    \n- |2\n    \n", ["\n", ""]),
        ("{1e-7: a, 1e-5: b, 1e16: c, -0.0: d}", {"1e-7": "a", "0.00001": "b", f"{10**16}": "c", "0": "d"}),
    ],
    ids=lambda case: ascii(case)[:30],
)
def test_what_libyaml_gets_wrong_is_read_as_npm_yaml_reads_it(server, text, value):
    assert inspect(server, f"kind: form\nprobe: {text}")["sections"]["metadata"]["extra"]["probe"] == value


def test_a_byte_order_mark_may_follow_a_comment(server):
    assert inspect(server, "# c\n\ufeffname: f\nkind: form")["name"] == "f"


def test_a_block_alone_is_yaml_but_no_definition(server):
    assert inspect(server, "|\nkind: form\n")["error"]["code"] == "UNRECOGNIZED_ARTIFACT"


def test_merge_keys_get_one_warning(server):
    text = "kind: form\nname: f\nfields:\n  a: &t {type: text}\n  b: {<<: *t}\n  c: {<<: *t}\n"
    for _ in ("parsed", "remembered"):
        [warning] = [one for one in inspect(server, text)["envelope"]["warnings"] if "merged" in one]
        assert '"<<" at line 5 (and 1 more)' in warning


def test_yaml_1_1_is_refused(server):
    error = inspect(server, "# c\n%YAML 1.1\n---\nkind: form\n")["error"]
    assert error["code"] == "MALFORMED_ARTIFACT"
    assert "line 2" in error["message"]


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_source_gives_the_same_reply(server, site, origin, encoding, newline):
    expected = inspect(server, SAMPLE.read_text())["sections"]
    assert expected["fields"]["opens"]["min"] == "08:00:00"
    (path := site.store / "a.yml").write_bytes(
        content := SAMPLE.read_text().replace("\n", newline).encode(encoding)
    )
    origin.routes |= {
        "/a.yaml?x=.json": redirect("/blob"),
        "/blob": content,
        "/new": redirect("/b.yml"),
        "/b.yml": content,
    }
    for source in (
        {"json_path": path},
        {"url": f"{origin.url}/a.yaml?x=.json"},
        {"url": f"{origin.url}/new"},
    ):
        assert server.call("InspectArtifact", **source)["sections"] == expected
    assert server.call("InspectArtifact", url=f"{origin.url}/blob")["error"]["code"] == "MALFORMED_ARTIFACT"
    assert "no (Not yet)" in cli("inspect", path, "--server", server.address).stdout


@pytest.mark.parametrize(
    "text",
    [
        "a: [1\nb: 2",
        "a: 1\nkind: form",
        "a: 1\n---\nb: 2",
        "\na: *x",
        "\na: &x [*x]",
        "\na: !x 1",
        "\na: !!int b",
        "\n[a]: 1",
        "\na: \x01",
        "\na: " + "9" * 5000,
        "\na: !!int true",
        "\na: &b:c d",
        "é: 1\r\na: !!str &b?c d",
        "a: &b c\n*b: d",
        "\na: [? , : b]",
        "a: \x92\x92\x92\x92\x92\x92\nb: \x01",
        "\na: \x7f" + "".join(map(chr, range(0x100000, 0x110000))),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_bad_yaml_is_refused_with_its_line(server, text):
    error = inspect(server, f"kind: form\n{text}")["error"]
    assert error["code"] == "MALFORMED_ARTIFACT"
    assert "line 3" in error["message"]


def doubling(times):
    return "a0: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, times))


def stacked(depth):
    return f"a: &a {'[' * 50}{']' * 50}\nb: {'[' * (depth - 51)}*a{']' * (depth - 51)}"


@pytest.mark.parametrize(
    "text, code",
    [
        (doubling(18), None),
        (doubling(19), "TOO_LARGE"),
        (stacked(100), None),
        (stacked(101), "TOO_LARGE"),
        ("a: " + "[" * 1_000_000, "TOO_LARGE"),
        ("a:\n" + "- " * 1_000_000, "TOO_LARGE"),
        ("a: |\n \tb\nc: " + "[" * 1_000_000, "TOO_LARGE"),
        ("a: |\n \tb\n" + "#| #" * 500_000, None),
        ("...\n" + "".join(f"%TAG !t{n}! x\n" for n in range(300_000)) + "---", "MALFORMED_ARTIFACT"),
    ],
    ids=[
        "aliases within",
        "aliases past",
        "depth within",
        "depth past",
        "flow",
        "block",
        "tab",
        "headers",
        "%TAG",
    ],
)
def test_the_limits_count_aliases_as_expanded(server, text, code):
    assert inspect(server, f"kind: form\n{text}").get("error", {}).get("code") == code


def test_a_pack_in_yaml_is_unrecognized(server):
    assert inspect(server, json.dumps(pack()))["error"]["code"] == "UNRECOGNIZED_ARTIFACT"
