from gymverse_envs.cli.main import main

raise SystemExit(main())
