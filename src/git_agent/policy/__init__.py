"""Changing and trying the policy, approvers' keys, and redaction."""
