"""`submit`: check a branch, ask for its approvals, publish it, and land it."""
