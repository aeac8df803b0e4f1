"""A stand-in for the few parts of Maya that the plug-in uses, as Autodesk's reference tells them.

It shows that the adapter's own code runs and is wired as meant. It cannot show that Maya agrees.
"""
