//! Reads and writes characters.
