"""Convert other tools' files into records, without touching the disk, git or the clock."""
