//! Drives the binary as a user would. One test program, so that it links once; one module a topic.
#![allow(clippy::unwrap_used)]

mod repo;

mod config;
