"""The environments that come with GymVerse, one file each. `pack.json` lists them."""
