//! Talks to a program in `peer/`, a line each way for each cell, so that both sides are timed moments apart.

use crate::timer::Times;
use anyhow::{Context, Result, bail};
use std::{
    io::{BufRead, BufReader, Lines, Write},
    path::Path,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};
use warpfold_bench::data::{Data, Layout};

pub struct Peer {
    /// The version of CCCL that it was built with.
    pub cccl: String,
    process: Child,
    requests: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    pub fn start(path: &Path) -> Result<Self> {
        let process = Command::new(path).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = process.with_context(|| format!("could not start the peer, {}", path.display()))?;
        let (requests, replies) = process.stdin.take().zip(process.stdout.take()).context("the peer has no pipes")?;
        let mut peer = Self { cccl: String::new(), process, requests, replies: BufReader::new(replies).lines() };
        peer.cccl = peer.reply()?;
        Ok(peer)
    }

    /// The times of a job, and the digest of its result.
    pub fn run(
        &mut self,
        (job, item): (&str, &str),
        data: Data,
        layout: Layout,
        repeats: usize,
    ) -> Result<(Times, u64)> {
        let Layout { len, stride, offset } = layout;
        self.ask(&format!("{job} {item} {} {len} {stride} {offset} {repeats}", data as u8))
    }

    /// The same, for a request in the peer's own words.
    pub fn ask(&mut self, request: &str) -> Result<(Times, u64)> {
        writeln!(self.requests, "{request}")?;
        let reply = self.reply()?;
        let [device, wall, digest] = reply.split(' ').collect::<Vec<_>>()[..] else { bail!("the peer said {reply:?}") };
        Ok((Times { device: device.parse()?, wall: wall.parse()? }, digest.parse()?))
    }

    fn reply(&mut self) -> Result<String> {
        Ok(self.replies.next().context("the peer has ended")??)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
