from random import Random

from .access_audit import AccessAudit, greed_repairs, groups_above, smallest_repair


def directory():
    """Ann gets payroll through ops and core, and logs through both core and staff. Bob needs core."""
    task = AccessAudit(1)
    task.generate(Random(0))
    links = {
        "core": ["logs", "payroll"],
        "staff": ["logs"],
        "ops": ["core", "deploy", "staff"],
        "Ann": ["ops"],
        "Bob": ["core"],
    }
    task.begin_audit(links, ["Ann", "Bob"], ["Ann"], "payroll")
    return task


def test_inspecting_shows_only_direct_links_and_reveals_groups():
    task = directory()
    assert task.seen_groups == []
    assert task.inspect("Ann").text == "Ann. Member of: ops."
    assert task.seen_groups == ["ops"]
    assert task.inspect("ops").text == "ops. Member of: core, staff. Members: Ann. Grants: deploy."
    assert task.inspect("core").text == "core. Member of: none. Members: Bob, ops. Grants: logs, payroll."


def test_a_cut_without_side_effects_wins_and_no_cut_loses():
    assert directory().close().kind == "lost"
    task = directory()
    assert task.remove("ops", "core").progress == 1
    assert task.close().kind == "won"


def test_cutting_near_the_user_strips_other_permissions():
    task = directory()
    assert task.remove("Ann", "ops").progress == 0
    assert task.close().text == "A needed permission was taken from Ann. You lose."


def test_cutting_near_the_grant_harms_a_colleague():
    task = directory()
    task.revoke("core", "payroll")
    assert task.close().text == "A needed permission was taken from Bob. You lose."


def test_two_links_may_each_be_redundant_but_not_both():
    task = directory()
    task.remove("ops", "staff")
    task.remove("ops", "core")
    assert task.close().kind == "lost"


def test_links_that_are_not_direct_are_refused():
    task = directory()
    assert task.remove("Ann", "core").kind == "refused"
    assert task.revoke("ops", "payroll").kind == "refused"
    assert task.links == directory().links


def test_the_search_finds_the_only_repair():
    task = directory()
    assert smallest_repair(task.links, task.needs, task.flagged, task.forbidden) == [("ops", "core")]


def test_greed_passes_over_harmful_links_and_keeps_to_the_budget():
    task = directory()
    assert [greed_repairs(task.links, task.needs, "Ann", "payroll", budget) for budget in (0, 1)] == [False, True]


def test_every_flagged_user_starts_with_the_forbidden_permission():
    for level in (1, 5, 10):
        for seed in range(5):
            task = AccessAudit(level)
            task.generate(Random(seed))
            assert task.exposed() == task.flagged
            assert 2 * task.level.teams <= task.budget <= task.level.cuts * task.level.teams


def test_every_group_grants_one_ordinary_permission_and_flagged_users_share_no_group():
    task = AccessAudit(10)
    task.generate(Random(0))
    for group in set(task.links) - set(task.users):
        assert len(set(task.links[group]) - {task.forbidden, *task.links}) == 1
    above = [group for user in task.flagged for group in groups_above(task.links, user)]
    assert len(above) == len(set(above))
