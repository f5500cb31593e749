//! Drives the binary as a user would. One test program, so that it links once; one module a topic.
#![allow(clippy::unwrap_used)]

mod planned;
mod repo;

mod action;
mod base;
mod comment;
mod config;
mod docs;
mod modules;
mod plan_forms;
mod policy;
mod sources;
mod stacks;
mod verify;
mod versions;
