import json

from audit.models import Event
from tests.shop import FACTS, succeeded

OWN = "/api/v1/user/preferences"
SHOP = {"type": "repository", "repository": {"host": "x.example", "owner": "acme", "name": "shop"}}


def body(response):
    assert response.status_code == 200, response.content
    return b"".join(response.streaming_content)


def lines(response):
    return [json.loads(line) for line in body(response).decode().splitlines()]


def events(action):
    return list(Event.objects.filter(action=action).order_by("id"))


def preference(fact="Keep commits small.", subject="commits", **fields):
    head = {"type": "memory", "version": 1, "scope": {"type": "user"}}
    return head | {"subject": subject, "fact": fact, **fields}


def fact(text="Build with make.", path="Makefile", start=1, end=2, **fields):
    cited = [{"type": "file", "path": path, "lineStart": start, "lineEnd": end}]
    return preference(text, "build", scope=SHOP, citations=cited) | fields


def jsonl(*objects):
    return "".join(f"{o if isinstance(o, str) else json.dumps(o)}\n" for o in objects).encode()


def send(client, data, route=FACTS, query=""):
    return client.generic("POST", f"{route}/import?{query}", data, "application/x-ndjson")


def outcomes(client, data, route=FACTS, query=""):
    """Imports for real, and holds a dry run to having predicted it."""
    before = Event.objects.count()
    predicted = succeeded(send(client, data, route, f"dry_run=true&{query}"))
    assert Event.objects.count() == before
    real = succeeded(send(client, data, route, query))
    assert _gist(predicted) == _gist(real)
    return [f"{outcome} {code}".strip() for _, outcome, code in _gist(real)]


def _gist(reply):
    return [(one["line"], one["outcome"], one["code"] or "") for one in reply["results"]]
