"""The tables of tracks, events and merged objects, for spreadsheets and pandas."""
