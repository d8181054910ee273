"""What every node needs: lifecycle, parameters, topics, frames and diagnostics."""
