"""The default tracker: both papers around a correlation filter."""
