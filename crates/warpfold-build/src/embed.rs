//! Packs one architecture's kernels into the form that `export!` includes.

use crate::{
    Arch,
    error::{Result, write},
    ptx::Module,
};
use std::{collections::BTreeMap, fmt::Write, path::Path};

/// Build scripts run unoptimised, where higher levels cost many seconds.
const COMPRESSION_LEVEL: u8 = 1;

/// Writes the compressed modules, and returns an expression for them and their index.
pub fn pack(arch: Arch, modules: &BTreeMap<u64, Module>, out: &Path) -> Result<String> {
    let (mut packed, mut index) = (Vec::new(), String::new());
    for (key, module @ Module { entry, kernel, .. }) in modules {
        let start = packed.len();
        packed.extend(miniz_oxide::deflate::compress_to_vec(module.text_for(arch).as_bytes(), COMPRESSION_LEVEL));
        writeln!(index, "({key}, {entry:?}, {kernel:?}, {start}..{}),", packed.len()).expect("a string takes any text");
    }
    let path = out.join(arch.name()).with_extension("ptx.deflate");
    write(&path, packed)?;
    Ok(format!("({:?}, include_bytes!({path:?}), &[\n{index}])", arch.name()))
}
