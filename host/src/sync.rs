//! A lock that also compiles in the device pass, which has no `std`.

#[cfg(not(target_os = "cuda"))]
#[derive(Default)]
pub struct Lock<T>(std::sync::Mutex<T>);

#[cfg(not(target_os = "cuda"))]
impl<T> Lock<T> {
    /// What these locks guard is valid between any two statements, so a panic elsewhere does not spoil it.
    pub fn lock(&self) -> impl core::ops::DerefMut<Target = T> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

#[cfg(target_os = "cuda")]
#[derive(Default)]
pub struct Lock<T>(core::cell::RefCell<T>);

// SAFETY: host code is only compiled in the device pass, and never run.
#[cfg(target_os = "cuda")]
unsafe impl<T: Send> Sync for Lock<T> {}

#[cfg(target_os = "cuda")]
impl<T> Lock<T> {
    pub fn lock(&self) -> impl core::ops::DerefMut<Target = T> {
        core::hint::black_box(&self.0).borrow_mut()
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }
}

impl<T> Lock<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }
}
