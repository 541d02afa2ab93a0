"""Questions, votes, waitpoints, and waiting for a verdict."""
