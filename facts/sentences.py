"""How this app's audit events read."""

SENTENCES = {
    "fact.create": "{actor} stored fact {id} in {repo}",
    "fact.confirm": "{actor} confirmed fact {id} in {repo} with new evidence",
    "fact.update": "{actor} edited fact {id} in {repo}",
    "fact.hold": "Fact {id} in {repo} went to review after a vote by {actor}",
    "fact.activate": "{actor} made fact {id} in {repo} active",
    "fact.replace": "{actor} replaced fact {id} in {repo} with fact {replaced_by}",
    "fact.approve": "{actor} approved {count:fact} in {repo}",
    "fact.reject": "{actor} rejected {count:fact} in {repo}",
    "fact.unreject": "{actor} lifted a rejection in {repo}",
    "fact.pin": "{actor} pinned {count:fact} in {repo}",
    "fact.unpin": "{actor} unpinned {count:fact} in {repo}",
    "fact.withdraw": "{actor} withdrew the work of one source in {repo}: {count:fact}",
    "fact.delete": (
        "{actor} deleted {count:fact} in {repo}",
        "{actor} settled pending fact {id} in {repo}, which deleted it",
    ),
    "fact.export": ("{actor} exported {count:fact} of {repo}", "{actor} exported facts of {repo}"),
    "preference.create": "{actor} stored preference {id}",
    "preference.hold": "Preference {id} of {user} waits for them after a downvote",
    "preference.activate": "{actor} made preference {id} active",
    "preference.replace": "{actor} replaced preference {id} with preference {replaced_by}",
    "preference.delete": (
        "{actor} deleted {count:preference} of {user}",
        "{actor} deleted {count:preference} billed to {place}",
        "{actor} deleted preferences of {user}",
        "{actor} deleted preferences billed to {place}",
    ),
    "preference.export": (
        "{actor} exported {count:preference} of {user}",
        "{actor} exported {count:preference} billed to {place}",
        "{actor} exported preferences of {user}",
        "{actor} exported preferences billed to {place}",
    ),
    "memory.expire": (
        "{count:unused memory|unused memories} of {user} expired",
        "{count:unused memory|unused memories} expired in {place}",
    ),
    "mirror.update": "{actor} changed the mirror settings of {repo}",
    "mirror.delete": "{actor} removed the mirror of {repo}",
}
