"""What every stage has: its settings, and a sensor that unpacks images for library calls."""

from typing import Any, ClassVar

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.settings import Settings, parameters_of


class Stage:
    """`process` takes a `Scan`. Calling the stage takes an image, as its source stores it."""

    GROUPS: ClassVar[tuple[type[Settings], ...]]  # its keywords

    def __init__(self, sensor: str = "radiate", **settings: Any) -> None:
        for name in sorted(settings.keys() - parameters_of(*self.GROUPS).keys()):
            raise RadarError(f"{type(self).__name__} has no setting '{name}'")
        self.settings = ScanSettings.of(sensor=sensor, **settings)
        self.sensor = Sensor(self.settings.radar)
