"""Ground-penetrating radar: imaging, positioning, mosaicking, filtering and simulation."""
