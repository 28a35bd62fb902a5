//! Packs the kernels into the form that `export!` includes.

use crate::{
    Arch,
    error::{Result, write},
    ptx::Module,
};
use std::{collections::BTreeMap, fmt::Write, path::Path};

/// Build scripts run unoptimised, where higher levels cost many seconds.
const COMPRESSION_LEVEL: u8 = 1;

/// Writes the compressed modules, and returns an expression for a `warpfold::registry::Build` of them.
pub fn pack(archs: &[Arch], modules: &BTreeMap<u64, Module>, out: &Path) -> Result<String> {
    let (mut packed, mut index) = (Vec::new(), String::new());
    for (key, Module { entry, kernel, ptx, .. }) in modules {
        let start = packed.len();
        packed.extend(miniz_oxide::deflate::compress_to_vec(ptx.as_bytes(), COMPRESSION_LEVEL));
        writeln!(index, "({key}, {entry:?}, {kernel:?}, {start}..{}),", packed.len()).expect("a string takes any text");
    }
    let (path, archs) = (out.join("kernels.ptx.deflate"), Vec::from_iter(archs.iter().map(|arch| arch.name())));
    write(&path, packed)?;
    Ok(format!("(&{archs:?}, include_bytes!({path:?}), &[\n{index}])"))
}
