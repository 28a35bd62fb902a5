//! Packs one architecture's kernels into the form that `export!` includes.

use crate::{
    Arch,
    error::{Error, Result, write},
    ptx,
};
use std::{fmt::Write, path::Path};

/// Build scripts run unoptimised, where higher levels cost many seconds.
const COMPRESSION_LEVEL: u8 = 1;

/// Writes the compressed modules, and returns an expression for them and their index.
pub fn pack(arch: Arch, ptx: &str, out: &Path) -> Result<String> {
    let modules = ptx::split(ptx)?;
    if modules.is_empty() {
        return Err(Error::NoKernels);
    }
    let (mut packed, mut index) = (Vec::new(), String::new());
    for (key, ptx::Module { entry, kernel, ptx }) in modules {
        let start = packed.len();
        packed.extend(miniz_oxide::deflate::compress_to_vec(ptx.as_bytes(), COMPRESSION_LEVEL));
        writeln!(index, "({key}, {entry:?}, {kernel:?}, {start}..{}),", packed.len()).expect("a string takes any text");
    }
    let path = out.join(arch.name()).with_extension("ptx.deflate");
    write(&path, packed)?;
    Ok(format!("({:?}, include_bytes!({path:?}), &[\n{index}])", arch.name()))
}
