//! The PTX that [`export!`](crate::export) has put into this program.

use alloc::{format, string::String};
use core::ops::Range;
use warpfold_kernels::tuning::Arch;

/// One crate's kernels: the architectures that they are for, the compressed modules, and an index sorted by key.
#[doc(hidden)]
pub type Build = (&'static [&'static str], &'static [u8], &'static [Entry]);

/// A kernel's key, its entry's name, its type's name, and where its module lies.
type Entry = (u64, &'static str, &'static str, Range<usize>);

#[doc(hidden)]
pub struct Export(pub &'static Build);

inventory::collect!(Export);

/// One kernel, compiled for one architecture, as a module of its own.
#[derive(Clone, Copy)]
pub struct Image {
    /// Identifies the kernel's code.
    pub key: u64,
    /// The name of the module's entry, which profilers show.
    pub entry: &'static str,
    /// The kernel's type.
    pub kernel: &'static str,
    /// The build that it is from.
    pub arch: Arch,
    compressed: &'static [u8],
}

impl Image {
    fn new(arch: Arch, packed: &'static [u8], (key, entry, kernel, range): &Entry) -> Self {
        Self { key: *key, entry, kernel, arch, compressed: &packed[range.clone()] }
    }

    /// The module's text.
    pub fn ptx(&self) -> String {
        let bytes = miniz_oxide::inflate::decompress_to_vec(self.compressed).expect("the builder compressed it");
        specialise(str::from_utf8(&bytes).expect("PTX is text"), self.arch)
    }
}

/// One text serves every architecture. A line that starts with a comment such as `/*sm_90*/` is for that one alone.
fn specialise(ptx: &str, arch: Arch) -> String {
    // The oldest PTX that has what each build uses, so that older drivers take it.
    let version = if arch == Arch::Sm75 { "7.0" } else { "8.0" };
    let mut parts = ptx.split("/*sm_");
    let mut text = format!(".version {version}\n.target {}\n{}", arch.name(), parts.next().unwrap_or_default());
    for (number, rest) in parts.filter_map(|part| part.split_once("*/")) {
        text += if arch.name().ends_with(number) { rest } else { rest.split_once('\n').unwrap_or_default().1 };
    }
    text
}

/// Every kernel compiled for `arch`. One that several crates use comes once for each.
pub fn images(arch: Arch) -> impl Iterator<Item = Image> {
    builds(arch).flat_map(move |(_, packed, index)| index.iter().map(move |entry| Image::new(arch, packed, entry)))
}

pub(crate) fn find(key: u64, arch: Arch) -> Option<Image> {
    builds(arch).find_map(|(_, packed, index)| {
        Some(Image::new(arch, packed, &index[index.binary_search_by_key(&key, |entry| entry.0).ok()?]))
    })
}

fn builds(arch: Arch) -> impl Iterator<Item = &'static Build> {
    inventory::iter::<Export>().map(|export| export.0).filter(move |(archs, ..)| archs.contains(&arch.name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marked_line_goes_only_to_its_architecture() {
        let ptx = "first;\n/*sm_90*/new;\n/*sm_75*/old;\nboth;\n";
        assert_eq!(specialise(ptx, Arch::Sm75), ".version 7.0\n.target sm_75\nfirst;\nold;\nboth;\n");
        assert_eq!(specialise(ptx, Arch::Sm90), ".version 8.0\n.target sm_90\nfirst;\nnew;\nboth;\n");
    }
}
