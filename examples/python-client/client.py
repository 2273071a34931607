"""Usage: client.py ACTION RESOURCE. Asks the gate over HTTP. Needs: pip install cryptography"""
import base64, hashlib, json, os, sys, urllib.error, urllib.request, uuid
from datetime import datetime, timedelta, timezone
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_private_key

folder, agent = Path(os.environ.get("AEGIS_DIR", ".aegis")), os.environ.get("AEGIS_AGENT", "demo")
url = json.loads((folder / "connection.json").read_bytes())["url"]
cell = json.loads((folder / "trust.json").read_bytes())["cell"]
key = load_pem_private_key((folder / "keys" / f"{agent}.key").read_bytes(), None)


def submit(**request):
    text, now = json.dumps(request), datetime.now(timezone.utc)
    stamp = lambda time: time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    header = {"cell": cell, "agent": agent, "key": key.public_key().public_bytes_raw().hex(),
              "issued_at": stamp(now), "expires_at": stamp(now + timedelta(seconds=90))}
    statement = {**header, "format": "aegis-request/1", "root": hashlib.sha256(b"\0" + text.encode()).hexdigest()}
    signature = key.sign(json.dumps(statement, sort_keys=True, separators=(",", ":")).encode())
    body = json.dumps({**header, "requests": [text], "signature": base64.b64encode(signature).decode()})
    try:
        return json.load(urllib.request.urlopen(f"{url}/v1/submit", body.encode(), timeout=30))["answers"][0]
    except urllib.error.HTTPError as refusal:
        return json.load(refusal)


answer = submit(kind="release", idempotency_key=str(uuid.uuid4()), action=sys.argv[1], resource=sys.argv[2])
while answer.get("outcome") == "pending":
    answer = submit(kind="show", release=answer["id"], wait_ms=20000, wait_for_people=True)
if answer.get("outcome") != "permitted":
    sys.exit(answer["error"]["message"] if "error" in answer else f"{answer['outcome']}: {'; '.join(answer['reasons'])}")
print("permitted", answer["id"])  # the real work goes here
submit(kind="report", release=answer["id"], status="done")
