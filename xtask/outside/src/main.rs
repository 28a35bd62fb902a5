//! A user's program, which `cargo xtask install` builds outside the checkout.

use warpfold::prelude::*;

fn main() -> warpfold::Result<()> {
    let gpu = Gpu::new(0).unwrap_or_else(|_| warpfold_emulator::gpu());
    let price = DeviceVec::from_slice(&gpu, &[2.5, 12.0, 0.5, 20.0])?;
    let units = DeviceVec::from_slice(&gpu, &[4, 1, 100, 3])?;
    let stock = DeviceVec::from_slice(&gpu, &[-1, 7, 3])?;

    let revenue = shop::revenue(&gpu, price.as_slice(), units.as_slice(), 10.0)?.get()?;
    let bargains = shop::bargains(&gpu, price.as_slice())?.get()?;
    let owed = tally::count_below(&gpu, stock.as_slice(), 0)?.get()?;
    print!("{revenue} {bargains} {owed}");
    if cfg!(feature = "usual") {
        print!(" {:?}", stock.sort(&gpu, Order::ASCENDING)?.to_vec()?);
    }
    println!();
    Ok(())
}
