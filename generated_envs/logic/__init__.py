"""Logic environments: gather facts and deduce."""
