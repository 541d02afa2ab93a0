"""Plan missions, move their milestones, and gather evidence for their contracts.

This package makes the steps, and the rules say whether they are legal. `rules/milestone.py` says
when a milestone may pass, and `rules/attestation.py` who may review it. A push must also keep the
contract that the branch had, which is `rules/bar.py`.
"""
