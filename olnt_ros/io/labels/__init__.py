"""Text files of boxes: tracks, true labels and detections."""
