"""What synthesis and the closed loop may use of the gate."""

from gymverse_verifiers.certificates import certificate_of, lacking, write_certificate
from gymverse_verifiers.cli.options import add_embedder, add_model_access, add_running, take_replies, waiting_note
from gymverse_verifiers.gate import find
from gymverse_verifiers.isolation.apart import cores, side_by_side
from gymverse_verifiers.isolation.sandbox import require_sandbox
from gymverse_verifiers.measures.likeness import DEFAULT_EMBEDDER, Embedder, Profile, has_the_same_sentences
from gymverse_verifiers.measures.profiles import profile_of_draft, profiles_of
from gymverse_verifiers.models.replies import ModelReply, NoVerdict, Unreadable, fenced
from gymverse_verifiers.models.request_queue import REQUESTS_FILE, RequestQueue, Waiting
from gymverse_verifiers.opponents.cheating import attack, found_shortcuts
from gymverse_verifiers.opponents.policies import Policy, with_kept
from gymverse_verifiers.rubric import judge
from gymverse_verifiers.sample import Sample
from gymverse_verifiers.settings import CERTIFICATE_SEEDS, LAST_FIRST_SEED, QUICK_SEEDS, Settings
from gymverse_verifiers.subjects import Subject, shortcuts_of, subjects_of, unit_tests_of
from gymverse_verifiers.syntax import imported_by, parse
from gymverse_verifiers.verdicts import excerpt, printable
