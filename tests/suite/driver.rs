//! What the driver's refusals say.

use crate::support::assert_fails_saying;
use warpfold::Gpu;

#[cfg(not(feature = "cuda"))]
#[test]
fn without_the_cuda_feature_there_is_no_gpu() {
    assert_fails_saying(Gpu::new(0), &["no usable GPU", "`cuda` feature", "warpfold-emulator"]);
}

#[cfg(feature = "cuda")]
mod with_cuda {
    use super::{Gpu, assert_fails_saying};
    use crate::support::{Outcome, cuda, in_children, real_gpu, upload};
    use std::sync::Arc;
    use warpfold::prelude::*;

    #[test]
    #[ignore = "needs a GPU"]
    fn an_ordinal_with_no_gpu() {
        real_gpu();
        for ordinal in [999, u32::MAX] {
            assert_fails_saying(Gpu::new(ordinal), &[&format!("no device {ordinal}"), "choose one below"]);
        }
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn every_gpu_hidden() -> Outcome {
        in_children("driver::with_cuda::every_gpu_hidden", 1, &[("CUDA_VISIBLE_DEVICES", "")], || {
            assert!(!crate::support::is_emulated(), "this test needs a GPU");
            assert_fails_saying(Gpu::new(0), &["no usable GPU", "CUDA_VISIBLE_DEVICES", "warpfold-emulator"]);
            Ok(())
        })
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn ptx_that_it_refuses() -> Outcome {
        let cuda = cuda();
        let check = |version: &str, body: &str| {
            let header = format!(".version {version}\n.target sm_75\n.address_size 64\n");
            cuda.check_ptx("sample", &format!("{header}.visible .entry sample() {{ {body} ret; }}\n"))
        };
        check("7.0", "")?;
        assert_fails_saying(check("7.0", "nonsense;"), &["refused", "`sample`", "nonsense"]);
        assert_fails_saying(check("99.9", ""), &["refused", "Update the NVIDIA driver"]);
        assert_fails_saying(check("7.0", "\0"), &["NUL"]);

        let gpu = Gpu::with_backend(Arc::new(cuda))?;
        assert_eq!(upload(&gpu, &[1u32, 2]).sum(&gpu)?.get()?, 3);
        Ok(())
    }
}
