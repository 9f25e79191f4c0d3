"""From swaths to the slices of a map."""
