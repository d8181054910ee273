from olnt_ros.site.measurement import FloorMeasurement

Measurement = FloorMeasurement
