"""`python -m olnt_ros.cli`, for where `olnt` is not on the path."""

from olnt_ros.cli.main import main

main()
