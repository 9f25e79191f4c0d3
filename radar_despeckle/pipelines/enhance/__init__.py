"""A recording to image files, a data set, a bag or a video."""
