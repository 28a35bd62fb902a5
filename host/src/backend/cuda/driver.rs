//! The driver calls that cannot go through `cust`. Its status enum dates from CUDA 11.4, so a newer code would be
//! undefined behaviour, and any call on a context can return one. It also lacks pools and the compiler's log.

use crate::{Error, Result, Shape};
use core::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    ptr,
};
use cust::sys::{
    CUDA_KERNEL_NODE_PARAMS, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, CUcontext, CUdevice, CUevent, CUfunction, CUgraph,
    CUgraphExec, CUgraphNode, CUmemoryPool, CUmodule, CUstream,
};
use std::{format, string::String};

/// A `CUresult`, as the integer that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub struct Status(c_int);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const OUT_OF_MEMORY: Self = Self(2);
    const NOT_READY: Self = Self(600);

    pub fn check(self, call: &'static str) -> Result<()> {
        if self == Self::SUCCESS { Ok(()) } else { Err(Error::Driver { call, status: self.describe() }) }
    }

    /// The answer to a query.
    pub fn is_ready(self, call: &'static str) -> Result<bool> {
        if self == Self::NOT_READY { Ok(false) } else { self.check(call).map(|()| true) }
    }

    /// An invalid image, none for this GPU, invalid PTX, no compiler, too new a PTX, compiling disabled, invalid
    /// source.
    pub fn is_about_image(self) -> bool {
        matches!(self.0, 200 | 209 | 218 | 221 | 222 | 223 | 300)
    }

    pub fn describe(self) -> String {
        let mut text = ptr::null();
        // SAFETY: the driver leaves a static string there, or nothing.
        unsafe {
            let _ = cuGetErrorString(self, &mut text);
            let text = if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) };
            format!("{}, CUDA error {}", text.to_string_lossy(), self.0)
        }
    }
}

/// Makes a call, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::backend::cuda::driver::$function($($argument),*).check(stringify!($function))
    };
}
pub(super) use call;

pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const HOST_ALLOC_PORTABLE_AND_MAPPED: c_uint = 1 | 2;
pub const STREAM_PER_THREAD: usize = 2;
pub const EVENT_WITHOUT_TIMING: c_uint = 2;
pub const POINTER_CONTEXT: c_int = 1;
pub const POINTER_DEVICE_ORDINAL: c_int = 9;
pub const POOL_RELEASE_THRESHOLD: c_int = 4;
pub const POOL_RESERVED_BYTES: c_int = 5;
pub const FUNCTION_MAX_DYNAMIC_SHARED_BYTES: c_int = 8;
pub const DEVICE_MAX_SHARED_BYTES_OPT_IN: c_int = 97;
pub const JIT_ERROR_LOG: c_int = 5;
pub const JIT_ERROR_LOG_BYTES: c_int = 6;

/// `CUmemPoolProps`.
#[repr(C)]
pub struct PoolProperties {
    allocation_type: c_int,
    handle_types: c_int,
    location_type: c_int,
    location: CUdevice,
    defaults: [u64; 9],
}

impl PoolProperties {
    /// Ordinary memory of one device.
    pub fn on(device: CUdevice) -> Self {
        Self { allocation_type: 1, handle_types: 0, location_type: 1, location: device, defaults: [0; 9] }
    }
}

/// `CUlaunchConfig`, with room for one attribute.
#[repr(C)]
pub struct LaunchConfig {
    blocks: [c_uint; 3],
    threads: [c_uint; 3],
    shared_bytes: c_uint,
    stream: CUstream,
    attribute: &'static LaunchAttribute,
    attributes: c_uint,
}

/// `CUlaunchAttribute`.
#[repr(C, align(8))]
struct LaunchAttribute {
    id: [c_int; 2],
    value: [c_int; 16],
}

/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`, switched on.
static STARTS_EARLY: LaunchAttribute =
    LaunchAttribute { id: [6, 0], value: [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] };

impl LaunchConfig {
    /// A kernel that `starts_early` may do so before the last one's writes can be seen, and must wait for those itself.
    pub fn new(shape: Shape, stream: CUstream, starts_early: bool) -> Self {
        Self {
            blocks: [shape.blocks, 1, 1],
            threads: [shape.threads, 1, 1],
            shared_bytes: shape.shared_bytes as c_uint,
            stream,
            attribute: &STARTS_EARLY,
            attributes: starts_early.into(),
        }
    }
}

/// `CUgraphEdgeData` for the same in a graph: the programmatic port and type.
pub static EARLY_EDGE: [u8; 8] = [1, 0, 1, 0, 0, 0, 0, 0];

/// `cuGraphAddDependencies_v2`.
type AddEdges = unsafe extern "C" fn(CUgraph, &CUgraphNode, &CUgraphNode, &[u8; 8], count: usize) -> Status;

/// It came with CUDA 12.3, so linking it would keep older drivers from starting the program.
pub fn add_edges() -> Option<AddEdges> {
    let mut function = None;
    // SAFETY: that is the function's type in that version. A driver without it leaves the place alone, or null.
    _ = unsafe { cuGetProcAddress(c"cuGraphAddDependencies".as_ptr(), (&raw mut function).cast(), 12030, 0) };
    function
}

// `cust` links the library. Device addresses are declared as pointers, which have their size.
unsafe extern "C" {
    fn cuGetErrorString(status: Status, text: *mut *const c_char) -> Status;
    fn cuGetProcAddress(name: *const c_char, function: *mut *mut c_void, version: c_int, flags: u64) -> Status;
    pub fn cuInit(flags: c_uint) -> Status;
    pub fn cuDeviceGetAttribute(value: *mut c_int, attribute: c_int, device: CUdevice) -> Status;
    pub fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) -> Status;
    pub fn cuDevicePrimaryCtxRelease_v2(device: CUdevice) -> Status;
    pub fn cuCtxGetCurrent(context: *mut CUcontext) -> Status;
    pub fn cuCtxSetCurrent(context: CUcontext) -> Status;

    pub fn cuStreamCreate(stream: *mut CUstream, flags: c_uint) -> Status;
    pub fn cuStreamDestroy_v2(stream: CUstream) -> Status;
    pub fn cuStreamQuery(stream: CUstream) -> Status;
    pub fn cuStreamSynchronize(stream: CUstream) -> Status;
    pub fn cuStreamWriteValue32_v2(stream: CUstream, address: *mut u8, value: u32, flags: c_uint) -> Status;
    pub fn cuStreamGetCtx(stream: CUstream, context: *mut CUcontext) -> Status;
    pub fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint) -> Status;

    pub fn cuEventCreate(event: *mut CUevent, flags: c_uint) -> Status;
    pub fn cuEventDestroy_v2(event: CUevent) -> Status;
    pub fn cuEventRecord(event: CUevent, stream: CUstream) -> Status;
    pub fn cuEventQuery(event: CUevent) -> Status;
    pub fn cuEventSynchronize(event: CUevent) -> Status;

    pub fn cuGraphCreate(graph: *mut CUgraph, flags: c_uint) -> Status;
    pub fn cuGraphDestroy(graph: CUgraph) -> Status;
    pub fn cuGraphAddKernelNode(
        node: *mut CUgraphNode,
        graph: CUgraph,
        after: *const CUgraphNode,
        count: usize,
        launch: *const CUDA_KERNEL_NODE_PARAMS,
    ) -> Status;
    pub fn cuGraphAddMemsetNode(
        node: *mut CUgraphNode,
        graph: CUgraph,
        after: *const CUgraphNode,
        count: usize,
        set: *const CUDA_MEMSET_NODE_PARAMS,
        context: CUcontext,
    ) -> Status;
    pub fn cuGraphAddMemcpyNode(
        node: *mut CUgraphNode,
        graph: CUgraph,
        after: *const CUgraphNode,
        count: usize,
        copy: *const CUDA_MEMCPY3D,
        context: CUcontext,
    ) -> Status;
    pub fn cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: u64) -> Status;
    pub fn cuGraphExecDestroy(executable: CUgraphExec) -> Status;
    pub fn cuGraphLaunch(executable: CUgraphExec, stream: CUstream) -> Status;

    pub fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) -> Status;
    pub fn cuMemPoolCreate(pool: *mut CUmemoryPool, properties: *const PoolProperties) -> Status;
    pub fn cuMemPoolDestroy(pool: CUmemoryPool) -> Status;
    pub fn cuMemPoolSetAttribute(pool: CUmemoryPool, attribute: c_int, value: *const u64) -> Status;
    pub fn cuMemPoolGetAttribute(pool: CUmemoryPool, attribute: c_int, value: *mut u64) -> Status;
    pub fn cuMemPoolTrimTo(pool: CUmemoryPool, keep_bytes: usize) -> Status;
    pub fn cuMemAllocFromPoolAsync(start: *mut *mut u8, bytes: usize, pool: CUmemoryPool, stream: CUstream) -> Status;
    pub fn cuMemFreeAsync(start: *mut u8, stream: CUstream) -> Status;
    pub fn cuMemHostAlloc(start: *mut *mut u8, bytes: usize, flags: c_uint) -> Status;
    pub fn cuMemFreeHost(start: *mut u8) -> Status;
    pub fn cuMemsetD32Async(start: *mut u8, value: u32, words: usize, stream: CUstream) -> Status;
    pub fn cuMemsetD8Async(start: *mut u8, value: u8, bytes: usize, stream: CUstream) -> Status;
    pub fn cuMemcpyAsync(to: *mut u8, from: *const u8, bytes: usize, stream: CUstream) -> Status;
    pub fn cuPointerGetAttribute(value: *mut c_void, attribute: c_int, address: *const u8) -> Status;

    pub fn cuModuleLoadDataEx(
        module: *mut CUmodule,
        image: *const c_char,
        option_count: c_uint,
        options: *const c_int,
        values: *mut *mut c_void,
    ) -> Status;
    pub fn cuModuleUnload(module: CUmodule) -> Status;
    pub fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char) -> Status;
    pub fn cuModuleGetGlobal_v2(
        start: *mut *mut u8,
        bytes: *mut usize,
        module: CUmodule,
        name: *const c_char,
    ) -> Status;
    pub fn cuFuncSetAttribute(function: CUfunction, attribute: c_int, value: c_int) -> Status;
    pub fn cuLaunchKernelEx(
        config: *const LaunchConfig,
        function: CUfunction,
        parameters: *const *const c_void,
        extra: *const *const c_void,
    ) -> Status;
}
