"""The release number. package.xml repeats it."""

VERSION = "0.2.0"
