# /// script
# requires-python = ">=3.9"
# dependencies = ["pynacl>=1.5,<2", "rfc8785>=0.1.4,<0.2"]
# ///
"""Verifies an aegis-bundle/1 bundle as formats.md describes it, with none of AEGIS's code.

Prints the result as JSON. Exits 0 if the bundle is valid, 1 if not, and 2 if a file cannot be used.
"""

import argparse
import base64
import codecs
import hashlib
import json
import math
import re
import sys
from datetime import datetime

import rfc8785
from nacl.bindings import crypto_core_ed25519_is_valid_point
from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

FORMAT = "aegis-bundle/1"
SPACE = " \t\r\n"
MAX_COUNT = 2**53 - 1
MAX_DEPTH = 128


def verify(path, key):
    """Runs the steps of "Verifying" in order. The first fault is the result."""
    count = withheld = 0
    step = place = None
    try:
        with open(path, "rb") as file:
            step = "structure"
            head, events = read_layout(file)
            require_fields(head, HEAD)
            chain, certificate = head["chain"], head["certificate"]
            require_fields(chain, CHAIN)
            require_fields(certificate, CERTIFICATE, others_allowed=True)

            genesis_hash = frame_hash("genesis", **{name: chain[name] for name in CHAIN})
            last_hash, last_time = genesis_hash, ""
            place = 1
            for event in events:
                require_fields({name: event[name] for name in event if name != "payload"}, EVENT)
                step = "chain"
                check_link(event, place, last_hash, last_time)
                last_hash, last_time = event["event_hash"], event["timestamp"]
                count += 1
                withheld += "payload" not in event
                step, place = "structure", place + 1  # Reading the next event can fail too.

        step, place = "certificate", None
        actual = {
            "chain_id": chain["chain_id"],
            "agent_id": chain["agent_id"],
            "genesis_hash": genesis_hash,
            "event_count": count,
            "head_hash": last_hash,
        }
        for name, value in actual.items():
            require(certificate[name] == value, f"the certificate's {name} is not the chain's")

        step = "signature"
        key.verify(rfc8785.dumps(certificate), base64.b64decode(head["signature"]))

        step = "chain"
        require(count > 0, "there are no events, so nothing was checked")
    except (ValueError, RecursionError, BadSignatureError) as fault:
        return {"valid": False, "events": 0, "check": step, "seq_number": place, "reason": str(fault)}
    return {"valid": True, "events": count, "withheld": withheld}


def check_link(event, place, last_hash, last_time):
    require(event["seq_number"] == place, "seq_number is not the event's place")
    require(event["prev_hash"] == last_hash, "prev_hash is not the hash before it")
    require(event["timestamp"] >= last_time, "timestamp is before the previous one")
    if "payload" in event:
        require(sha256(rfc8785.dumps(event["payload"])) == event["payload_hash"], "payload_hash is wrong")
    framed = {name: event[name] for name in ("event_type", "timestamp", "payload_hash", "prev_hash")}
    require(frame_hash("event", seq_number=str(place), **framed) == event["event_hash"], "event_hash is wrong")


def frame_hash(kind, **fields):
    texts = [FORMAT, kind] + [text for field in fields.items() for text in field]
    return sha256(b"".join(b"%d:%b," % (len(text.encode()), text.encode()) for text in texts))


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def require(holds, reason):
    if not holds:
        raise ValueError(reason)


# Fields


def is_text(value):
    return isinstance(value, str)


def is_object(value):
    return isinstance(value, dict)


def is_format(value):
    return value == FORMAT


def is_count(value):
    return isinstance(value, float) and value.is_integer() and 0 <= value <= MAX_COUNT


def is_hash(value):
    return is_text(value) and re.fullmatch("[0-9a-f]{64}", value)


def is_signature(value):
    return is_text(value) and re.fullmatch("[A-Za-z0-9+/]{85}[AQgw]==", value)


def is_time(value):
    parts = is_text(value) and re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)\.\d{3}Z", value, re.ASCII)
    if not parts:
        return False
    year, *rest = map(int, parts.groups())
    # Raises ValueError unless the instant is real. Python has no year 0, but the calendar repeats every 400 years.
    return datetime(2000 + year % 400, *rest)


HEAD = {"format": is_format, "chain": is_object, "certificate": is_object, "signature": is_signature}
CHAIN = {"chain_id": is_text, "agent_id": is_text, "created_at": is_time}
CERTIFICATE = {
    "format": is_format,
    "chain_id": is_text,
    "agent_id": is_text,
    "genesis_hash": is_hash,
    "event_count": is_count,
    "head_hash": is_hash,
    "issued_at": is_time,
}
EVENT = {
    "seq_number": is_count,
    "event_type": is_text,
    "timestamp": is_time,
    "payload_hash": is_hash,
    "prev_hash": is_hash,
    "event_hash": is_hash,
}


def require_fields(value, fields, others_allowed=False):
    for name, is_right in fields.items():
        require(name in value and is_right(value[name]), f"{name} is missing or ill-formed")
    require(others_allowed or len(value) == len(fields), "there is an unknown field")


# Layouts. Bytes that are not UTF-8 become lone surrogates, so they fail the head or event that holds them.


def read_layout(file):
    """Returns the head, and the events to be read one by one. Only the lines layout is streamed."""
    lines = codecs.iterdecode(file, "utf-8-sig", "surrogateescape")
    text = next((line for line in lines if line.strip(SPACE)), "").lstrip(SPACE)
    try:
        first, end = JSON.raw_decode(text)
        on_one_line = True
    except json.JSONDecodeError:
        text += "".join(lines)
        first, end = JSON.raw_decode(text)
        on_one_line = False
    require(isinstance(first, Members), "the file does not start with an object")
    head = strict_object(Members(member for member in first if member[0] != "events"))
    lists = [value for name, value in first if name == "events"]
    rest_of_line, _, later = text[end:].partition("\n")
    require(not rest_of_line.strip(SPACE), "there is text after the head")
    if lists:
        require(len(lists) == 1 and isinstance(lists[0], list), "events is not one list")
        require(not (later + "".join(lines)).strip(SPACE), "there is text after the document")
        events = lists[0]
    elif on_one_line:
        events = (JSON.decode(line) for line in lines if line.strip(SPACE))
    else:
        events = values_in(later)
    return head, map(strict_object, events)


def values_in(text):
    end = 0
    while start := re.compile(f"[^{SPACE}]").search(text, end):
        value, end = JSON.raw_decode(text, start.start())
        yield value


# Strict JSON. Parsing checks the grammar alone; `strict` then judges the head and each event apart.


class Members(tuple):
    """An object's (name, value) pairs as written, repeats included."""


def parse_integer(literal):
    return float(literal) if abs(float(literal)) <= MAX_COUNT else math.inf


JSON = json.JSONDecoder(object_pairs_hook=Members, parse_int=parse_integer)


def strict_object(value):
    require(isinstance(value, Members), "it is not an object")
    return strict(value, 1)


def strict(value, depth):
    if isinstance(value, str):
        require(not re.search("[\ud800-\udfff]", value), "text is not UTF-8, or has half a surrogate pair")
    elif isinstance(value, float):
        require(math.isfinite(value), "a number is out of range, or is NaN")
    elif isinstance(value, (list, Members)):
        require(depth <= MAX_DEPTH, "it nests too deep")
        if isinstance(value, list):
            return [strict(item, depth + 1) for item in value]
        members = {strict(name, depth): strict(item, depth + 1) for name, item in value}
        require(len(members) == len(value), "an object has the same key twice")
        return members
    return value


def read_key(path):
    with open(path, encoding="utf-8") as file:
        blocks = re.findall("-----BEGIN PUBLIC KEY-----(.*?)-----END PUBLIC KEY-----", file.read(), re.DOTALL)
    require(len(blocks) == 1, "it must hold exactly one PEM block named PUBLIC KEY")
    der = base64.b64decode("".join(blocks[0].split()), validate=True)
    require(der[:-32].hex() == "302a300506032b6570032100", "it is not an Ed25519 key")  # RFC 8410's SPKI
    require(crypto_core_ed25519_is_valid_point(der[-32:]), "it is not a point of prime order")
    return VerifyKey(der[-32:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", help="a .json or .jsonl bundle")
    parser.add_argument("--public-key", required=True, metavar="PEM", help="obtained apart from the bundle")
    arguments = parser.parse_args()
    try:
        result = verify(arguments.bundle, read_key(arguments.public_key))
    except OSError as error:
        parser.error(str(error))
    except ValueError as error:
        parser.error(f"cannot use the key file: {error}")
    print(json.dumps(result))
    return 0 if result["valid"] else 1


if __name__ == "__main__":
    sys.exit(main())
