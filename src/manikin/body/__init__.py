"""The dressed figure: its rig, its fit to photos, and its picture in a new pose."""
