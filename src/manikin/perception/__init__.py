"""From a photo to a Reading."""
