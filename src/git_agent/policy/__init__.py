"""Change and try the policy, find approvers' keys, and redact secrets."""
