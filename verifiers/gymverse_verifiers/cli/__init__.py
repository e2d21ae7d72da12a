"""The subcommands verify, certify, difficulty and diversity."""
