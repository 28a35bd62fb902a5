/// Implements methods of `Source` for an adaptor, as those of the source in one of its fields.
///
/// A forwarded `stage` says that the staged items are not the adaptor's own.
macro_rules! forward {
    ($field:ident: $($method:ident),+) => {
        $(forward!(@$method $field);)+
    };
    (@len $field:ident) => {
        #[inline(always)]
        fn len(&self) -> usize {
            self.$field.len()
        }
    };
    (@extent $field:ident) => {
        fn extent(&self) -> $crate::Extent {
            self.$field.extent()
        }
    };
    (@stage $field:ident) => {
        #[inline(always)]
        unsafe fn stage(
            &self,
            warp: $crate::warp::Warp<'_>,
            stage: $crate::source::Stage,
            start: usize,
            len: u32,
        ) -> Option<$crate::arch::SharedAddress> {
            // SAFETY: the caller's promise.
            unsafe { self.$field.stage(warp, stage, start, len) };
            None
        }
    };
    (@fetch $field:ident) => {
        #[inline(always)]
        unsafe fn fetch<const N: usize>(
            &self,
            stage: Option<$crate::source::Stage>,
            start: usize,
            offsets: [u32; N],
            len: usize,
        ) -> [Self::Fetched; N] {
            // SAFETY: the caller's promise.
            unsafe { self.$field.fetch(stage, start, offsets, len) }
        }
    };
    (@prefetch $field:ident) => {
        #[inline(always)]
        fn prefetch(&self, warp: $crate::warp::Warp<'_>, start: usize, len: u32) {
            self.$field.prefetch(warp, start, len);
        }
    };
}

/// Implements the loading half of `Source` for one that loads nothing before it computes an item.
macro_rules! fetch_nothing {
    () => {
        type Fetched = ();
        const FOOTPRINT: $crate::source::Footprint = $crate::source::Footprint::NONE;

        #[inline(always)]
        unsafe fn fetch<const N: usize>(
            &self,
            _: Option<$crate::source::Stage>,
            _: usize,
            _: [u32; N],
            _: usize,
        ) -> [(); N] {
            [(); N]
        }
    };
}
