//! Builds a CUDA graph node by node. Capturing a stream instead would fail whenever another thread waits for the
//! device.

use super::{
    Cuda,
    context::Context,
    driver::{self, call},
};
use crate::{
    Faults, Result,
    backend::{Command, Executable},
    tuning::Arch,
};
use core::{mem, ptr};
use cust::sys::{
    CUDA_KERNEL_NODE_PARAMS, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, CUgraph, CUgraphExec, CUgraphNode,
    CUmemorytype::CU_MEMORYTYPE_UNIFIED, CUstream,
};
use std::sync::Arc;

pub struct CudaGraph {
    executable: CUgraphExec,
    stream: CUstream,
    context: Arc<Context>,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current.
unsafe impl Send for CudaGraph {}

impl CudaGraph {
    /// A chain of the commands. The context is bound.
    pub fn new(cuda: &Cuda, commands: &[Command], faults: Faults) -> Result<Self> {
        let (mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: each call gets valid handles and places, and an executable does not need its graph.
        unsafe {
            call!(cuGraphCreate(&mut graph, 0))?;
            let built = commands
                .iter()
                .try_fold(None, |last, command| add_node(cuda, graph, last, command, faults))
                .and_then(|_| call!(cuGraphInstantiateWithFlags(&mut executable, graph, 0)));
            _ = call!(cuGraphDestroy(graph));
            built.map(|()| Self { executable, stream: cuda.stream, context: cuda.context.clone() })
        }
    }
}

#[derive(Clone, Copy)]
struct Node {
    handle: CUgraphNode,
    is_kernel: bool,
}

/// Adds a command after `last`, and returns the new last node.
unsafe fn add_node(
    cuda: &Cuda,
    graph: CUgraph,
    last: Option<Node>,
    command: &Command,
    faults: Faults,
) -> Result<Option<Node>> {
    let (mut node, before) = (ptr::null_mut(), last.map(|last| last.handle));
    let (after, count) = (before.as_slice().as_ptr(), before.iter().len());
    let context = cuda.context.context;
    // SAFETY: the handles are valid, and the driver copies what the parameters point to.
    unsafe {
        match *command {
            Command::Set { bytes: 0, .. } | Command::Copy { bytes: 0, .. } => return Ok(last),
            Command::Set { start, bytes, value } => {
                let (dst, value) = (start.0.addr() as u64, value.into());
                let set = CUDA_MEMSET_NODE_PARAMS { dst, pitch: 0, value, elementSize: 1, width: bytes, height: 1 };
                call!(cuGraphAddMemsetNode(&mut node, graph, after, count, &set, context))
            }
            Command::Copy { from, to, bytes } => {
                // Zero is no memory type, so the struct is whole only once those are set.
                let mut copy = mem::MaybeUninit::<CUDA_MEMCPY3D>::zeroed();
                (&raw mut (*copy.as_mut_ptr()).srcMemoryType).write(CU_MEMORYTYPE_UNIFIED);
                (&raw mut (*copy.as_mut_ptr()).dstMemoryType).write(CU_MEMORYTYPE_UNIFIED);
                let (from, to, unused) = (from.0.addr() as u64, to.0.addr() as u64, copy.assume_init());
                let copy = CUDA_MEMCPY3D {
                    srcDevice: from,
                    dstDevice: to,
                    WidthInBytes: bytes,
                    Height: 1,
                    Depth: 1,
                    ..unused
                };
                call!(cuGraphAddMemcpyNode(&mut node, graph, after, count, &copy, context))
            }
            Command::Launch(ref launch) => {
                let mut parameters = super::parameters(launch, &faults).map(<*const _>::cast_mut);
                let (func, arch) = cuda.function(launch)?;
                let launch = CUDA_KERNEL_NODE_PARAMS {
                    func,
                    gridDimX: launch.shape.blocks,
                    gridDimY: 1,
                    gridDimZ: 1,
                    blockDimX: launch.shape.threads,
                    blockDimY: 1,
                    blockDimZ: 1,
                    sharedMemBytes: launch.shape.shared_bytes as u32,
                    kernelParams: parameters.as_mut_ptr(),
                    extra: ptr::null_mut(),
                };
                // As on a stream, a build that waits for the kernel before it may start early.
                match last.filter(|last| last.is_kernel && arch >= Arch::Sm90).zip(driver::add_edges()) {
                    None => call!(cuGraphAddKernelNode(&mut node, graph, after, count, &launch)),
                    Some((last, add_edges)) => {
                        call!(cuGraphAddKernelNode(&mut node, graph, ptr::null(), 0, &launch))?;
                        add_edges(graph, &last.handle, &node, &driver::EARLY_EDGE, 1).check("cuGraphAddDependencies")
                    }
                }
            }
        }?;
    }
    Ok(Some(Node { handle: node, is_kernel: matches!(command, Command::Launch(_)) }))
}

impl Executable for CudaGraph {
    unsafe fn run(&self) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context.bound(|| unsafe { call!(cuGraphLaunch(self.executable, self.stream)) })
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        // SAFETY: the driver lets launches that are under way finish.
        _ = self.context.bound(|| unsafe { call!(cuGraphExecDestroy(self.executable)) });
    }
}
