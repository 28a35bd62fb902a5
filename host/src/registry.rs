//! The PTX that [`export!`](crate::export) has put into this program.

use alloc::string::String;
use core::ops::Range;
use warpfold_kernels::tuning::Arch;

/// One crate's kernels for one architecture: its name, the compressed modules, and an index sorted by key.
#[doc(hidden)]
pub type Build = (&'static str, &'static [u8], &'static [Entry]);

/// A kernel's key, its entry's name, its type's name, and where its module lies.
type Entry = (u64, &'static str, &'static str, Range<usize>);

#[doc(hidden)]
pub struct Export(pub &'static &'static [Build]);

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
    compressed: &'static [u8],
}

impl Image {
    fn new(packed: &'static [u8], (key, entry, kernel, range): &Entry) -> Self {
        Self { key: *key, entry, kernel, compressed: &packed[range.clone()] }
    }

    /// The module's text.
    pub fn ptx(&self) -> String {
        let bytes = miniz_oxide::inflate::decompress_to_vec(self.compressed).expect("the builder compressed it");
        String::from_utf8(bytes).expect("PTX is text")
    }
}

/// Every kernel compiled for `arch`. One that several crates use comes once for each.
pub fn images(arch: Arch) -> impl Iterator<Item = Image> {
    builds(arch).flat_map(|(_, packed, index)| index.iter().map(|entry| Image::new(packed, entry)))
}

pub(crate) fn find(key: u64, arch: Arch) -> Option<Image> {
    builds(arch).find_map(|(_, packed, index)| {
        Some(Image::new(packed, &index[index.binary_search_by_key(&key, |entry| entry.0).ok()?]))
    })
}

fn builds(arch: Arch) -> impl Iterator<Item = &'static Build> {
    inventory::iter::<Export>().flat_map(|export| *export.0).filter(move |build| build.0 == arch.name())
}
