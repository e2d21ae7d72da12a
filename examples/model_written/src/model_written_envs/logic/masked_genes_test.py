from random import Random

from .masked_genes import MaskedGenes


def garden(specimen=(1, 2, 0, 1, 2)):
    task = MaskedGenes(1)
    task.generate(Random(0))
    task.genes = ["white", "yellow", "green", "red", "blue"]
    task.genotypes = {"specimen": specimen, "wild": (0, 0, 0, 0, 0)}
    return task


def garden_with_carrier(specimen=(1, 2, 0, 1, 2)):
    """The purple carrier is p1, and litter 2 comes from crossing it with itself."""
    task = garden(specimen)
    task.cross("specimen", "wild")
    task.keep(1, "purple")
    task.cross("p1", "p1")
    return task


def test_the_first_fully_broken_gene_masks_the_later_ones():
    task = garden()
    assert "specimen (yellow)" in task.goal()
    assert task.cross("specimen", "specimen").text == "Litter 1: white, yellow."


def test_a_wild_cross_lifts_the_mask_and_the_next_generation_shows_every_carried_gene():
    task = garden()
    assert task.cross("specimen", "wild").text == "Litter 1: purple."
    assert task.keep(1, "purple").text == "Kept p1, purple, from litter 1."
    assert task.genotypes["p1"] == (1, 1, 0, 1, 1)
    assert task.cross("p1", "p1").text == "Litter 2: white, yellow, red, blue, purple."


def test_a_kept_seedling_is_as_broken_as_its_colour_allows():
    task = garden_with_carrier()
    for colour in ("white", "red", "purple"):
        task.keep(2, colour)
    assert task.genotypes["p2"] == (2, 2, 0, 2, 2)
    assert task.genotypes["p3"] == (1, 1, 0, 2, 2)
    assert task.genotypes["p4"] == (1, 1, 0, 1, 1)


def test_a_tester_reads_as_far_as_the_next_mask():
    for specimen, colours in [
        ((1, 2, 0, 2, 1), "white, yellow, red"),
        ((1, 2, 0, 1, 2), "white, yellow, red, blue"),
        ((1, 2, 0, 1, 1), "white, yellow, red, blue, purple"),
    ]:
        task = garden_with_carrier(specimen)
        task.keep(2, "red")
        assert task.cross("p2", "specimen").text == f"Litter 3: {colours}."


def test_an_absent_colour_and_a_seedling_already_kept_are_refused():
    task = garden_with_carrier()
    assert task.keep(1, "red").kind == "refused"
    assert task.keep(2, "green").kind == "refused"
    assert task.keep(1, "purple").kind == "refused"
    assert task.plants == ["specimen", "wild", "p1"]


def test_repeating_a_cross_earns_no_progress():
    task = garden_with_carrier()
    before = task.progress()
    task.cross("p1", "p1")
    assert task.progress() == before
    task.keep(2, "red")
    task.cross("p2", "specimen")
    assert task.progress() > before


def test_only_the_exact_list_wins():
    assert garden().answer([1, 2, 0, 1, 2]).kind == "won"
    assert garden().answer([1, 2, 0, 1, 1]).kind == "lost"
    for malformed in ([1, 2, 0, 1], [1, 2, 0, 1, 3], [-1, 2, 0, 1, 2]):
        assert garden().answer(malformed).kind == "refused"
