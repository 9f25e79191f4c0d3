from radar_despeckle.cli._group import PackageGroup

command = PackageGroup("evaluate", package=__name__, help="Measure a model beside its baselines.")
