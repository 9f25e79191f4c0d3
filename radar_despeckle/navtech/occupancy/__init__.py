"""The static world as free, occupied and unknown cells."""
