"""All that needs no Maya. Values are in Maya's internal units: centimetres and radians."""
