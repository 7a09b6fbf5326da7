from django.core.files.uploadedfile import SimpleUploadedFile

from audit.models import Event
from policies.actions import members
from policies.actors import SYSTEM
from tests.cast import api
from tests.memoryportal.spaces.helpers import build, listed
from tests.policies.views.clients import signed_in, words


def test_each_page_needs_its_role(cast, space):
    space.share("members/reader")
    space.share("members/admin", "editor")
    note = f"/sources/{space.note('<script>zorblatt</script>')['id']}"
    adding = [f"/add/{kind}" for kind in ("code", "note", "upload", "link")]
    pages = [
        "",
        "/ask",
        "/leave",
        note,
        "/settings",
        f"{note}/remove",
        *adding,
        "/sharing",
        "/delete",
    ]
    for user, expected in [
        (cast.member, [404] * 12),
        (cast.reader, [200] * 4 + [403] * 8),
        (cast.admin, [200] * 10 + [403] * 2),
        (cast.writer, [200] * 12),
    ]:
        client = signed_in(user)
        shown = [client.get(f"/spaces/{space.id}{page}") for page in pages]
        assert [page.status_code for page in shown] == expected
        assert not any(b"<script>zorblatt" in page.content for page in shown)
        for page in ("/spaces", "/settings/spaces", "/orgs/acme/spaces"):
            assert ("Checkout" in words(client.get(page))) == (user != cast.member)
    edit = {"do": "update", "title": "Mine", "text": "Mine."}
    assert signed_in(cast.reader).post(f"/spaces/{space.id}{note}", edit).status_code == 403


def test_a_refusal_shows_on_the_form_and_keeps_what_was_typed(cast, space):
    client, here = signed_in(cast.writer), f"/spaces/{space.id}"
    file = SimpleUploadedFile("guide.md", b"Refunds" + bytes(4))
    assert "binary file" in words(client.post(f"{here}/add/upload", {"do": "add", "file": file}))
    link = {"do": "add", "title": "Bug", "link": "ftp://git.example", "text": "It rounds."}
    said = words(client.post(f"{here}/add/link", link))
    assert "http or https" in said and "It rounds." in said
    share = {"do": "share", "group": "organization", "user": "reader", "role": "viewer"}
    assert "Clear this" in words(client.post(f"{here}/sharing", share))
    assert listed(api(cast.member)) == []


def test_editing_leaving_and_deleting(cast, space):
    client, here = signed_in(cast.writer), f"/spaces/{space.id}"
    note = f"{here}/sources/{space.note('Old.')['id']}"
    client.post(note, {"do": "update", "title": "Refunds", "text": "Five days."})
    assert "Five days." in space.ask("refunds")["text"]
    client.post(f"{note}/remove", {"confirm": "yes"})
    client.post(f"{here}/settings", {"do": "update", "name": "Till"})
    assert (space.read()["name"], space.read()["sources"]) == ("Till", [])

    space.share("members/reader")
    space.share("everyone")
    client.post(f"{here}/sharing", {"do": "change", "holder": "user:reader", "role": "editor"})
    client.post(f"{here}/sharing", {"do": "remove", "holder": "organization:acme"})
    assert space.read(api(cast.reader))["role"] == "editor"
    signed_in(cast.reader).post(f"{here}/leave", {"confirm": "yes"})
    assert listed(api(cast.reader)) == []
    assert client.post(f"{here}/delete", {"confirm": "yes"}).url == "/orgs/acme/spaces"
    assert listed(space.admin) == []


def test_an_admin_removes_sources_that_they_can_no_longer_read(cast, vault):
    own = build(api(cast.writer))
    own.share("members/reader", "editor")
    first, *_ = (own.add(repo="acme/vault", path=p) for p in ("", "ledger", "ledger/payroll.py"))
    note = own.note("Stays.")
    members.remove_member(actor=SYSTEM, level=vault, user=cast.writer)
    for id in (first["id"], "hidden"):
        assert api(cast.reader).delete(f"{own.url}/sources/{id}").status_code == 404
    assert own.admin.delete(f"{own.url}/sources/{first['id']}").status_code == 204

    browser, page = signed_in(cast.writer), f"/spaces/{own.id}/sources/hidden/remove"
    assert page.encode() in browser.get(f"/spaces/{own.id}").content
    asked = words(browser.get(page))
    assert ("2 hidden sources" in asked, "ledger" in asked) == (True, False)
    assert browser.post(page, {"confirm": "1"}).status_code == 302
    left = own.read()
    assert ([one["id"] for one in left["sources"]], left["hidden_sources"]) == ([note["id"]], 0)
    assert Event.objects.filter(action="space.remove_source").count() == 3
