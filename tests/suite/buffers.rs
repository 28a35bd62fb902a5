//! Buffers and their views.

use crate::support::{Outcome, assert_same, gpu, samples, test_each, upload};
use fastrand::Rng;
use warpfold::{Error, prelude::*};
use warpfold_tests::items::Sample;

test_each!(copies_reach_only_their_view);
fn copies_reach_only_their_view<T: Sample>() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(19));
    let (mut items, other) = (samples::<T>(&mut random, 100), samples::<T>(&mut random, 10));
    let mut buffer = upload(&gpu, &items);
    buffer.slice_mut(7..).slice_mut(4..14).upload(&other)?;
    items[11..21].copy_from_slice(&other);
    buffer.slice_mut(90..).write(9, other[0])?;
    items[99] = other[0];
    assert_same(&buffer.to_vec()?, &items, "the buffer");

    let mut part = [other[0]; 3];
    buffer.slice(5..).slice(2..=4).download(&mut part)?;
    assert_eq!((&part[..], buffer.slice(50..).read(3)?), (&items[7..10], items[53]));
    assert_eq!(buffer.slice(100..).to_vec()?, []);

    buffer.truncate(200);
    buffer.truncate(4);
    assert_eq!(buffer.to_vec()?, items[..4]);
    Ok(())
}

#[test]
fn reused_memory_is_zeroed() -> Outcome {
    let gpu = gpu();
    for len in [0, 1, 1001] {
        drop(upload(&gpu, &vec![0xabu8; len]));
        assert_eq!(DeviceVec::<u8>::zeroed(&gpu, len)?.to_vec()?, vec![0; len]);
    }
    Ok(())
}

#[test]
fn one_half_of_a_buffer_can_be_scanned_into_the_other() -> Outcome {
    let gpu = gpu();
    let mut buffer = upload(&gpu, &[1u32, 2, 3, 0, 0, 0]);
    let (front, back) = buffer.as_slice_mut().split_at(3);
    front.as_slice().inclusive_scan_into(&gpu, Sum, back)?;
    assert_eq!(buffer.to_vec()?, [1, 2, 3, 1, 3, 6]);
    Ok(())
}

#[test]
fn a_bad_copy_changes_nothing() -> Outcome {
    let gpu = gpu();
    let (mut buffer, mut host) = (upload(&gpu, &[1, 2, 3]), [0; 2]);
    assert_eq!(buffer.read(3), Err(Error::IndexOutOfRange { index: 3, len: 3 }));
    assert_eq!(buffer.write(usize::MAX, 0), Err(Error::IndexOutOfRange { index: usize::MAX, len: 3 }));
    assert_eq!(buffer.upload(&[0; 4]), Err(Error::LengthMismatch { left: 3, right: 4 }));
    assert_eq!(buffer.download(&mut host), Err(Error::LengthMismatch { left: 3, right: 2 }));
    assert_eq!((buffer.to_vec()?, host), (vec![1, 2, 3], [0; 2]));
    Ok(())
}

#[test]
#[should_panic = "1..4 is not within a view of 3 items"]
fn a_view_past_the_end_panics() {
    upload(&gpu(), &[1, 2, 3]).slice_mut(1..4);
}

#[test]
#[should_panic = "is not within a view of 3 items"]
fn a_view_to_the_greatest_index_panics() {
    upload(&gpu(), &[1, 2, 3]).slice(..=usize::MAX);
}
