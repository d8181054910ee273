"""The Online Learning Neural Tracker of Suresh, Brémond, Thonnat and Kim (2009)."""
