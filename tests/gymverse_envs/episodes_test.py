import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymverse_envs import Episode, Step, UsageError, read_episodes
from gymverse_envs.rollout.episodes import as_lines

LINE = json.dumps(
    {
        "format": 1,
        "env_id": "GymVerse/Nim-v0",
        "seed": 7,
        "complexity": 2,
        "success": True,
        "steps": [
            {"observation": "é\u2028", "response": "r", "action": "take", "valid": True, "reward": 1.0, "new": 0}
        ],
        "final_observation": "end",
        "newer": [],
    },
    ensure_ascii=False,
)


@pytest.mark.parametrize("text", ["{0}\n{0}", "\ufeff{0}\r\n\r\n{0}\r\n", "{0}\r{0}\r", "\n {0} \n{0}\n\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "a.jsonl").write_bytes(text.format(LINE).encode())
    step = Step(observation="é\u2028", response="r", action="take", valid=True, reward=1.0)
    expected = Episode(
        env_id="GymVerse/Nim-v0", seed=7, complexity=2, success=True, steps=[step], final_observation="end"
    )
    assert read_episodes(tmp_path / "a.jsonl") == read_episodes(tmp_path) == [expected] * 2


@given(st.text(st.characters()))
def test_any_text_survives_but_the_state_is_not_stored(text):
    step = Step(observation=text, response=text, action=text, valid=False, reward=0.0, state_key="the answer")
    episode = Episode(env_id="x", seed=0, steps=[step])
    line = as_lines([episode]).encode()
    assert Episode._from_dict(json.loads(line)) == episode
    assert b"the answer" not in line


@pytest.mark.parametrize("kept", [1, 40, LINE.encode().index("é".encode()) + 1])
def test_a_cut_last_line_is_skipped_with_a_warning(tmp_path, kept):
    (tmp_path / "a.jsonl").write_bytes(f"{LINE}\n".encode() + LINE.encode()[:kept])
    with pytest.warns(UserWarning, match="cut off"):
        assert len(read_episodes(tmp_path / "a.jsonl")) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{LINE[:40]}\n{LINE}", "Line 1 of"),
        (LINE.replace('"format": 1', '"format": 2'), "upgrade GymVerse"),
        (f'{LINE}\n{{"format": 1}}', "Line 2 of"),
        (f"{LINE}\n{LINE},", "Line 2 of"),
        (LINE.replace("1.0", '"1.0"'), "reward cannot be '1.0'"),
        (LINE.replace('"success": true', '"success": "false"'), "success cannot be 'false'"),
        ("name,score", "not an episode"),
    ],
)
def test_other_damage_is_an_error(tmp_path, text, message):
    (tmp_path / "a.jsonl").write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        read_episodes(tmp_path / "a.jsonl")
