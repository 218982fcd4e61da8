"""What a builder runs on their own machine. It knows the server through its HTTP API alone."""
