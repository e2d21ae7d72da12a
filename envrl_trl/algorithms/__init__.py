"""What is learnt from a rollout: advantages, heads, the curriculum, the objective and the warm start."""
