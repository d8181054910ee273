"""The adaptive-validation tracker of Shinora, Agilandeeswari and Muralibabu (2015)."""
