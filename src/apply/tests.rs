//! Tests of reading applies.
