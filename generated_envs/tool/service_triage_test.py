from random import Random

from .service_triage import ServiceTriage


def incident():
    """Cache runs version 8, which auth rejects and cart accepts. Only 5 and 6 suit both. Tax is not affected."""
    task = ServiceTriage(1)
    task.generate(Random(0))
    task.services, task.entry = ["auth", "cache", "cart", "tax", "web"], "web"
    task.needs = {
        "auth": {"cache": (3, 6)},
        "cache": {},
        "cart": {"cache": (5, 9), "tax": (1, 2)},
        "tax": {},
        "web": {"auth": (1, 3), "cart": (2, 4)},
    }
    task.versions = {"auth": 2, "cache": 8, "cart": 4, "tax": 1, "web": 7}
    task.up = {"auth": False, "cache": True, "cart": True, "tax": True, "web": False}
    task.faulty, task.affected, task.outage = ["cache"], ["web", "auth", "cart", "cache"], ["auth", "web"]
    return task


def repaired(version, order):
    task = incident()
    task.pin("cache", version)
    for service in order:
        task.restart(service)
    return task


def test_a_service_that_is_down_hides_its_version_from_its_callers():
    task = incident()
    assert task.logs("web").text.splitlines() == [
        "web is down at version 7.",
        "No callers.",
        "Needs auth at versions 1-3: no answer.",
        "Needs cart at versions 2-4: found 4.",
    ]
    assert task.logs("cache").text == "cache is up at version 8.\nCallers: auth, cart.\nNo dependencies."


def test_a_pin_waits_for_the_restart_which_stops_healthy_callers():
    task = incident()
    task.pin("cache", 6)
    assert task.restart("auth").text.endswith("auth is down. Needs cache at versions 3-6: found 8.")
    assert task.restart("cache").text == "Stopped: cart. cache is up at version 6."
    assert [task.up[name] for name in ("cart", "auth", "tax")] == [False, False, True]


def test_only_the_highest_version_that_all_callers_accept_may_be_pinned():
    assert [incident().pin("cache", version).kind == "lost" for version in (4, 5, 6, 7)] == [True, True, False, True]


def test_dependencies_must_be_restarted_first():
    assert repaired(6, ["cache", "cart", "auth", "web"]).close().kind == "won"
    assert repaired(6, ["cache", "auth", "web", "cart"]).close().kind == "lost"


def test_healthy_callers_set_the_version_of_several_faults():
    for seed in range(5):
        task = ServiceTriage(10)
        task.generate(Random(seed))
        narrowed = [
            fault
            for fault in task.faulty
            if task.window(fault)[-1] in [task.needs[caller][fault][1] for caller in task.healthy_callers(fault)]
        ]
        assert len(narrowed) >= 2


def test_a_restart_stops_indirect_dependents_too():
    task = repaired(6, ["cache", "auth", "cart", "web"])
    assert task.recovered() == 1
    assert task.restart("cache").text.startswith("Stopped: auth, cart, web.")
    assert task.recovered() == 0


def test_touching_the_wrong_service_or_closing_early_loses():
    assert incident().pin("auth", 2).kind == "lost"
    assert incident().restart("tax").kind == "lost"
    assert incident().restart("cart").kind != "lost"
    assert incident().close().kind == "lost"


def test_generated_faults_are_exactly_the_services_that_a_caller_rejects():
    for level in range(1, 11):
        for seed in range(5):
            task = ServiceTriage(level)
            task.generate(Random(seed))
            rejected = {
                name
                for needs in task.needs.values()
                for name, (low, high) in needs.items()
                if not low <= task.versions[name] <= high
            }
            assert rejected == set(task.faulty)
            assert task.entry in task.outage
            assert set(task.outage) <= set(task.affected)
