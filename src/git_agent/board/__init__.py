"""The board: one branch of claims, questions, votes and uses that every clone sees at once."""
