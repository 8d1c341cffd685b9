"""What Manikin does for its users."""
