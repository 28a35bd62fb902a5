//! Runs a launch: a few blocks at a time, started in a random order, with their warps taking random turns.

use crate::block::{RunningBlock, Step};
use std::panic::{self, AssertUnwindSafe};
use warpfold::{Error, Faults, Result, backend::Launch, block::Block};

/// A warp keeps its turn for up to this many steps, so that some get far ahead of others.
const LONGEST_TURN: u32 = 64;

/// Turns in a row that end in a poll, for each running warp, before that counts as a deadlock.
const POLLS_BEFORE_DEADLOCK: usize = 1000;

/// # Safety
/// The launch's buffers are valid on the host, and nothing else is using them.
pub unsafe fn run(launch: &Launch, faults: Faults, resident_blocks: usize, random: &mut fastrand::Rng) -> Result<()> {
    // SAFETY: the caller's promise.
    match panic::catch_unwind(AssertUnwindSafe(|| unsafe { schedule(launch, faults, resident_blocks, random) })) {
        Ok(outcome) => outcome.map_err(|problem| Error::FaultyKernel { kernel: launch.name, problem }),
        Err(panic) => {
            let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
            Err(Error::Panicked {
                kernel: launch.name.to_owned(),
                message: text.unwrap_or("no message").to_owned(),
                context_lost: false,
            })
        }
    }
}

unsafe fn schedule(
    launch: &Launch,
    faults: Faults,
    resident_blocks: usize,
    random: &mut fastrand::Rng,
) -> std::result::Result<(), String> {
    let emulate = launch.emulate.expect("this crate turns on the `emulator` feature");
    // SAFETY: that is the launch's own argument.
    let run = |block: Block<'_>| unsafe { emulate(&launch.argument, faults, block) };
    let mut waiting: Vec<u32> = (0..launch.shape.blocks).collect();
    random.shuffle(&mut waiting);
    let (mut running, mut polls) = (Vec::new(), 0);
    loop {
        while running.len() < resident_blocks
            && let Some(index) = waiting.pop()
        {
            // SAFETY: the caller's promise. The block is dropped before this returns.
            running.push(unsafe { RunningBlock::start(&run, launch.shape, index) });
        }
        if running.is_empty() {
            return Ok(());
        }

        let chosen = random.usize(..running.len());
        let block = &mut running[chosen];
        let (warp, mut step) = (block.choose_warp(random), Step::Ran);
        for _ in 0..random.u32(1..=LONGEST_TURN) {
            step = block.step(warp, random)?;
            if step != Step::Ran {
                break;
            }
        }
        if block.has_exited() {
            running.swap_remove(chosen);
        }

        // A polling loop may hold collectives, so a turn that merely ran proves no progress, and only outweighs a few
        // polls.
        polls = match step {
            Step::Paused => polls + 1,
            Step::Ran => usize::saturating_sub(polls, 2),
            Step::Stopped => 0,
        };
        if polls > POLLS_BEFORE_DEADLOCK * running.len() * (launch.shape.threads / 32) as usize && !running.is_empty() {
            return Err(format!(
                "deadlock: all {} running blocks poll for something that never comes, while {} more cannot start",
                running.len(),
                waiting.len()
            ));
        }
    }
}
