"""Plans, milestones, contracts and evidence."""
