"""Names that are needed before any record is read, and so before pydantic is imported."""

ROOT = ".agent"
POLICY = f"{ROOT}/policy.toml"
REDACTIONS = f"{ROOT}/redactions"
ALLOW_POLICY_KEY = "agent.allowPolicy"
