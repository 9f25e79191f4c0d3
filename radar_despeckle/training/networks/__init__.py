"""Training, adapting and exporting SP-Net and DGGNet."""
