"""The inside of the `flexorMaya` plug-in. Only its commands and its node are public."""
