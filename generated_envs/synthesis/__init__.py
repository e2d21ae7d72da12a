"""The workflow in which a language model writes environments and the gate verifies them."""

from generated_envs.synthesis.briefs import Diagnosis, commission
from generated_envs.synthesis.candidates import Candidate
from generated_envs.synthesis.command import read_topics
from generated_envs.synthesis.command import run as synthesize
from generated_envs.synthesis.diagnosis import LEAST_EPISODES, MASTERED, Results, tally
from generated_envs.synthesis.pack import Pack
from generated_envs.synthesis.run_folder import MOST_CANDIDATES, MOST_REPAIRS, RunFolder
