"""What RViz2 shows, and takes clicks on."""
