"""Tables and pages built from run folders."""
