//! Runs a program to its end, and interrupts it exactly once when the run is cancelled.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::cancel;

/// How soon a program hears of a cancel.
const POLL: Duration = Duration::from_millis(50);

/// Who is interrupted when the run is cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupt {
    /// The program and all that it started, as by Ctrl-C in a terminal.
    All,
    /// What Terragrunt started, and not Terragrunt. If it hears the signal itself, it interrupts the engine again after
    /// 15 seconds and kills it after 30, which loses the state.
    BelowTerragrunt,
    /// The program runs to its end.
    Nobody,
}

/// Starts `command` with no input, and waits for it.
pub fn run(command: &mut Command, interrupt: Interrupt) -> io::Result<ExitStatus> {
    // In a group of its own, the program hears no signal but those that are sent here.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command.stdin(Stdio::null()).spawn()?;
    let mut sent = signals::Sent::default();
    loop {
        if let Some(status) = child.wait_timeout(POLL)? {
            return Ok(status);
        }
        if cancel::is_cancelled() {
            sent.catch_up(child.id(), interrupt, cancel::interrupts());
        }
    }
}

/// Runs another tfcheck, which hears of a cancel once, and goes on even if this process is killed.
pub fn supervise(command: &mut Command) -> anyhow::Result<ExitStatus> {
    cancel::listen_silently()?;
    Ok(run(command, Interrupt::All)?)
}

#[cfg(unix)]
mod signals {
    use foldhash::HashMap;
    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

    use super::Interrupt;

    /// How many interrupts each process has had. A negative id stands for a group.
    #[derive(Default)]
    pub struct Sent(HashMap<i32, usize>);

    impl Sent {
        /// Sends the next interrupt to each process that has had fewer than `due`.
        pub fn catch_up(&mut self, program: u32, interrupt: Interrupt, due: usize) {
            let targets = match interrupt {
                Interrupt::All => vec![-program.cast_signed()],
                Interrupt::BelowTerragrunt => below_terragrunt(program),
                Interrupt::Nobody => Vec::new(),
            };
            for target in targets {
                let sent = self.0.entry(target).or_default();
                if *sent < due && kill(Pid::from_raw(target), Signal::SIGINT).is_ok() {
                    *sent += 1;
                }
            }
        }
    }

    /// The first processes under `program` that are not Terragrunt. A version manager's proxy has that name too.
    fn below_terragrunt(program: u32) -> Vec<i32> {
        let Ok(mut system) = System::new() else { return vec![program.cast_signed()] };
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(system.process(sysinfo::Pid::from_u32(program))));
        while let Some(process) = pending.pop() {
            if process.name().to_string_lossy().starts_with("terragrunt") {
                pending.extend(system.processes().values().filter(|child| child.parent() == Some(process.pid())));
            } else {
                found.push(process.pid().as_u32().cast_signed());
            }
        }
        found
    }
}

/// On Windows, the console gives Ctrl-C to every process that shares it.
#[cfg(not(unix))]
mod signals {
    #[derive(Default)]
    pub struct Sent {}

    impl Sent {
        pub fn catch_up(&mut self, _program: u32, _interrupt: super::Interrupt, _due: usize) {}
    }
}
