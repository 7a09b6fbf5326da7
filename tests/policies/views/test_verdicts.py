from policies.vocabulary import Kind
from tests.cast import api, join, set_policy
from tests.policies.views.clients import signed_in, words


def check(cast, user, **more):
    query = {"user": user, "repository": "shop", **more}
    return signed_in(cast.owner).get("/orgs/acme/access", query)


def states(grid):
    return [[cell.state for cell in cells] for _, cells in grid.rows[:2]]


def test_the_checker_joins_role_and_policy(cast):
    set_policy(cast.owner, cast.acme, surfaces=["cli", "code_review"])
    response = check(cast, "reader")
    assert states(response.context["grid"]) == [
        ["Recall only", "Off", "Recall only"],
        ["On", "Off", "Never"],
    ]
    assert "Read, given directly" in words(response)
    assert states(check(cast, "writer", surface="cli").context["grid"]) == [["On"], ["On"]]
    assert "needs the read role" in words(check(cast, "member"))


def test_the_checker_tells_nothing_of_strangers(cast):
    stranger, nobody = (check(cast, name).context["form"].errors for name in ("outsider", "nobody"))
    assert stranger == nobody != {}


def test_the_checker_names_no_other_organization(cast):
    join(cast.rival, cast.writer)
    undecided = check(cast, "writer")
    assert "writer has to choose a billing entity" in words(undecided)
    set_policy(cast.outsider, cast.rival, memory="disabled")
    refused = check(cast, "writer")
    assert "Another organization" in words(refused)
    assert b"rival" not in undecided.content + refused.content


def test_the_checker_speaks_of_an_opt_out_in_the_third_person(cast):
    set_policy(cast.writer, memory="disabled")
    assert "writer has opted out" in words(check(cast, "writer"))


def test_a_user_cannot_opt_in_first(cast):
    set_policy(cast.owner, cast.acme, memory="disabled")
    form = {"memory": "enabled", "kinds": ["facts", "preferences"]}
    response = signed_in(cast.writer).post("/settings/memory", form, follow=True)
    [(_, grid)] = response.context["grids"]
    assert states(grid) == [["Off", "Off", "Off"], ["Off", "Off", "Never"]]
    assert "you cannot opt in before an owner" in words(response)
    assert "Open the setting" not in words(response)


def test_why_for_one_repository(cast):
    set_policy(cast.admin, cast.shop, memory="disabled")
    query = {"repository": cast.shop.pk}
    text = words(signed_in(cast.admin).get("/settings/memory", query))
    assert "off for the repository acme/shop. An admin can switch it on. Open the setting" in text
    assert "acme" not in words(signed_in(cast.outsider).get("/settings/memory", query))


def test_a_personal_plan_has_preferences_only(cast):
    [(title, grid)] = signed_in(cast.operator).get("/settings/memory").context["grids"]
    assert title == "Personal plan"
    assert [cell.state for cell in grid.rows[0][1]] == ["On", "On", "Never"]


def test_the_checker_keeps_the_chosen_repository(cast):
    assert b'<option value="shop" selected>shop</option>' in check(cast, "reader").content


def test_the_checker_lists_what_a_user_has_narrowed(cast):
    set_policy(cast.writer, memory="read_only", kinds=["facts"])
    assert "writer has chosen read-only and switched off preferences" in words(
        check(cast, "writer")
    )


def test_the_page_and_the_api_give_one_answer(cast):
    set_policy(cast.writer, memory="read_only")
    for name in ("member", "reader", "writer"):
        reply = api(cast.owner).get("/api/v1/repos/acme/shop/access", {"user": name}).json()
        rows = check(cast, name, surface="cli").context["grid"].rows
        shown = [cells[0].verdict.detail for _, cells in rows[:2]]
        assert shown == [reply["store_verdicts"][kind]["detail"] for kind in Kind.values[:2]]
