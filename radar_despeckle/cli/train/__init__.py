from radar_despeckle.cli._group import PackageGroup

command = PackageGroup("train", package=__name__, help="Train a model.")
