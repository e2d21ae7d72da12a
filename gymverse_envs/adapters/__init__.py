"""Other people's environments, as the text environments that evaluation and training play."""

from gymverse_envs.adapters.data_files import is_data_file
