"""Report generators, behind the one interface in `interface`."""
