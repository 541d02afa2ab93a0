"""Readers that turn other tools' files into records. They touch no disk, git or clock."""
