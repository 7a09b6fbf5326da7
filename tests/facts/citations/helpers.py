import json

from facts.citations import Evidence, GitTree, capture, locate, parse_citations


def cite(repo, citations, commit=None):
    """Capture, and pass the evidence through its stored form."""
    with GitTree(repo.path, commit or repo.head) as tree:
        captured = capture(tree, parse_citations(citations))
    return [Evidence.from_json(json.loads(json.dumps(item.to_json()))) for item in captured]


def find(repo, evidence, **options):
    with GitTree(repo.path, repo.head, **options) as tree:
        return [(at.state, at.path, at.start, at.end) for at in locate(tree, evidence)]


def after(repo, files, citation, change):
    """Where one citation of `files` stands after `change`."""
    repo.commit(files)
    evidence = cite(repo, [citation])
    repo.commit(change)
    return find(repo, evidence)[0]


def function(name, timeout=30):
    return (
        f"def {name}(client):\n"
        f"    log.info('starting {name}')\n"
        f"    client.timeout = {timeout}\n"
        f"    return client.call('{name}')\n\n"
    )
