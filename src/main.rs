//! The `tfcheck` command.

/// A large plan is millions of small allocations on several threads, which this allocator serves faster than the
/// system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tfcheck::main()
}
