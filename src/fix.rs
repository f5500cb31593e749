//! Applies the safe fixes to the files.
