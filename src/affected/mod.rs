//! Which stacks a change can reach.
