"""Files in and out: pictures, keypoints and parsing maps."""
