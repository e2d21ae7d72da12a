"""The agents that need no local model, and the look-up of all agents by name."""

from gymverse_envs.agents.chat import AgentOptions
from gymverse_envs.agents.endpoint import Endpoint
from gymverse_envs.agents.erring import ErringAgent
from gymverse_envs.agents.scripted import RandomAgent, SolverAgent, as_demonstration, has_solver, solve_of
