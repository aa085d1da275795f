"""The LIMS scheme: from a shot's color and motion maps to final maps. docs/segment.md lists the departures."""
