"""Shows whose events are all known, played as fast as the machine can into files."""
