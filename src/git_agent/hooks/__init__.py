"""What the hook scripts run."""
