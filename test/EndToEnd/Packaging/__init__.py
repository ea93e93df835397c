"""What is installed, and the manual that describes it."""
