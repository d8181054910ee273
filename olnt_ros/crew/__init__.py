"""Runs many trackers side by side, with the same results as one after another."""

from olnt_ros.crew.crew import Crew
from olnt_ros.crew.member import Member

__all__ = ["Crew", "Member"]
