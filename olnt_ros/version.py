"""The release number. package.xml repeats it."""

VERSION = "0.3.0"
