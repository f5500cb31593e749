//! What a stack is, its state and edges, and which stacks a change can reach or removes.
//!
//! A [`Stack`] is a root module or a Terragrunt unit with one state. `discover` finds the folders, and `declare` gives
//! each its environments and settings from the key `stacks`. The [`Estate`] is all of them, which `order` sorts.
//!
//! `wiring` infers the edges. It works out each stack's `state` from its `backend` and `variables`, has `walk` find
//! each [`StateRead`] in its modules, and matches the two. `flow` follows each output that is read to what it reaches.
//!
//! `reach` tells which stacks need a plan. `trail` follows their code to paths, `changes` tells whether the change
//! touches one, and `doubt` what else could be read. A stack that is left out is not planned, so nobody reviews what
//! happens to it: a doubt lists a stack for every file that it could be about. `gone` finds the states that a change
//! leaves behind, and `holdings` what is in them.

mod backend;
mod changes;
mod declare;
mod discover;
mod doubt;
mod estate;
mod flow;
mod gone;
mod holdings;
mod order;
mod output_use;
mod reach;
mod read;
mod reason;
mod stack;
mod state;
mod trail;
mod traits;
mod variables;
mod walk;
mod watch;
mod wiring;

pub use estate::Estate;
pub use flow::declared_outputs;
pub use gone::{GoneStack, OtherState, gone, untraced_moves};
pub use holdings::{Held, Holdings};
pub use order::Turn;
pub use output_use::{OutputUse, stale_read};
pub use read::{InstanceKey, StateRead, Upstream};
pub use reason::PlanReason;
pub use stack::{BackendArgument, SignIn, Stack, StackInputs, Tool, name_of};
pub use variables::{is_automatic, stem_of_var_file};
