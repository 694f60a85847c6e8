"""The one gate: every input check and every input error."""
