"""Studies: arms times seeds, each a run of `gymverse train`."""
