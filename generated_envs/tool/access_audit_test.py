from collections import Counter
from functools import reduce
from itertools import product
from random import Random

from .access_audit import AccessAudit, groups_above, harmed, ways_to_leave, without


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


def test_the_search_backs_out_of_a_pick_that_leaves_a_colleague_nothing():
    grants = {"amber": 0b011, "birch": 0b100, "cedar": 0b101, "delta": 0b010}
    assert list(ways_to_leave([["amber", "birch"], ["cedar", "delta"]], grants)) == [["birch", "delta"]]


def drawn(level, seed):
    task = AccessAudit(level)
    task.generate(Random(seed))
    return task, [name for name in task.links if task.forbidden in task.links[name]]


def both_cuts(task, source):
    below = [name for user in task.flagged for name in [user, *groups_above(task.links, user)]]
    return [(source, task.forbidden), *((name, source) for name in below if source in task.links[name])]


def test_sources_look_alike_and_either_cut_of_one_is_harmless_alone():
    for level in range(1, 11):
        task, sources = drawn(level, 0)
        assert task.exposed() == task.flagged
        assert task.budget == len(sources)
        members = Counter(up for parents in task.links.values() for up in parents)
        assert len({(members[source], len(task.links[source])) for source in sources}) == 1
        for source in sources:
            assert [harmed(without(task.links, cut), task.needs) for cut in both_cuts(task, source)] == [[], []]


def test_exactly_one_combination_of_cuts_harms_nobody():
    for seed in range(3):
        task, sources = drawn(2, seed)
        cuts = product(*(both_cuts(task, source) for source in sources))
        assert sum(not harmed(reduce(without, cut, task.links), task.needs) for cut in cuts) == 1


def test_a_woven_source_shares_a_permission_with_one_source_of_each_other_colleague():
    task, sources = drawn(10, 0)
    teams = [set(groups_above(task.links, user)) for user in task.flagged]
    assert not teams[0] & teams[1]
    for user in set(task.users) - set(task.flagged):
        own = set(groups_above(task.links, user)) & set(sources)
        team = next(team for team in teams if own <= team)
        for source in team & set(sources) - own:
            assert sum(len(set(task.links[source]) & set(task.links[other])) > 1 for other in own) == 1
