from random import Random

from .buried_patch import BuriedPatch


def drawn(level, seed):
    task = BuriedPatch(level)
    task.generate(Random(seed))
    return task


def history():
    """The bad patch k lies on b and under r. In another file, r lies under m. The patch x stands apart."""
    task = drawn(1, 0)
    task.set_history({"b": ["f1"], "x": ["f3"], "k": ["f1"], "r": ["f2", "f1"], "m": ["f2"]}, "k")
    return task


def unwound():
    task = history()
    assert [task.undo(patch).text for patch in "mrk"] == ["Undid m.", "Undid r.", "Undid k."]
    return task


def directly_on(task, patch):
    stacks = [task.stacks[file] for file in task.touched[patch]]
    return {stack[stack.index(patch) + 1] for stack in stacks if stack[-1] != patch}


def test_show_lists_each_file_of_a_patch_as_it_is_now():
    task = history()
    assert task.goal() == "Patches: b, k, m, r, x. Bad: k."
    assert task.show("k").text == "f1: b k r."
    assert task.show("r").text == "f1: b k r. f2: r m."
    task.undo("m")
    assert task.show("r").text == "f1: b k r. f2: r."


def test_undoing_a_patch_that_is_covered_in_any_file_loses():
    assert history().undo("k").kind == "lost"
    assert history().undo("r").text == "Another patch lay on top of r, and f2 is ruined. You lose."


def test_only_the_original_order_wins():
    for order, result in (("rm", "won"), ("mr", "lost"), ("r", "lost"), ("krm", "lost")):
        task = unwound()
        assert [task.redo(patch).text for patch in order] == [f"Redid {patch}." for patch in order]
        assert task.finish().kind == result
    assert history().finish().kind == "lost"


def test_branches_that_share_no_file_may_be_redone_in_either_order():
    for order in ("rm", "mr"):
        task = drawn(1, 0)
        task.set_history({"k": ["f1", "f2"], "r": ["f1"], "m": ["f2"]}, "k")
        assert [task.undo(patch).text for patch in "rmk"] == ["Undid r.", "Undid m.", "Undid k."]
        for patch in order:
            task.redo(patch)
        assert task.finish().kind == "won"


def test_a_needless_undo_does_no_harm_once_it_is_redone():
    task = unwound()
    task.undo("x")
    task.redo("r")
    task.redo("m")
    assert task.finish().kind == "lost"
    task.redo("x")
    assert task.finish().kind == "won"


def test_an_undone_patch_can_only_be_redone_and_one_in_place_cannot():
    task = history()
    assert task.redo("m").kind == "refused"
    task.undo("m")
    assert [task.show("m").kind, task.undo("m").kind] == ["refused", "refused"]
    assert task.stacks["f2"] == ["r"]


def test_progress_follows_the_state():
    task = history()
    assert task.undo("x").progress == 0
    lifted = task.undo("m").progress
    assert lifted > 0
    assert task.redo("m").progress == 0
    assert task.undo("m").progress == lifted
    assert unwound().redo("m").progress == 0.5 < unwound().redo("r").progress


def test_the_bad_patch_is_always_buried_and_not_every_patch_can_be_redone():
    for level in range(1, 11):
        for seed in range(10):
            task = drawn(level, seed)
            assert task.level.buried - len(task.burying) in (0, 1, 2)
            assert task.budget < 2 * len(task.patches) - 1
            assert task.undo(task.bad).kind == "lost"


def test_from_level_3_the_pile_forks_and_reaches_beyond_the_files_of_the_bad_patch():
    for level in range(3, 11):
        for seed in range(10):
            task = drawn(level, seed)
            assert any(len(directly_on(task, patch)) > 1 for patch in [task.bad, *task.burying])
            assert any(set(task.touched[patch]).isdisjoint(task.touched[task.bad]) for patch in task.burying)
