"""Our hook scripts, and how they are installed beside anyone else's."""
