"""What qualifying and releasing would have done on past data. Nothing here knows about Django."""
