"""ALFWorld: household tasks, given as PDDL with a grammar for their text."""
