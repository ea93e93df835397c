"""What the command-line tools take, print and refuse."""
