//! Drives the binary as a user would. One test program, so that it links once; one module a topic.
#![allow(clippy::unwrap_used)]

mod planned;
mod repo;

mod action;
mod affected;
mod applied;
mod base;
mod comment;
mod config;
mod deferred;
mod docs;
mod downstream;
mod edges;
mod estate;
mod fix;
mod guards;
mod init;
mod interface;
mod modules;
mod pins;
mod plan_forms;
mod policy;
mod providers;
mod reach;
mod reviewed;
mod risks;
mod rules;
mod run;
mod sarif;
mod schemas;
mod secrets;
mod sources;
mod stacks;
mod terminal;
mod terragrunt_logs;
mod tree;
mod upgrade;
mod verify;
mod versions;
mod workflows;
