"""Algorithm environments: carry out a method on data that is costly to see."""
