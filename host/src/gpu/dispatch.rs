//! Lets a user's wrapper stand between an algorithm and its backend.

use super::Gpu;
use crate::{Access, Argument, Buffer, Error, Item, Result, Slice, SliceMut, memory::Memory};
use alloc::{format, sync::Arc, vec::Vec};
use core::any::{Any, type_name};

/// Observes or replaces algorithms, as a custom execution policy does in Thrust.
///
/// It gets each call on a [`Gpu::with_dispatch`], and each call on a view that was [rebound](crate::AsSlice::rebind) to
/// it.
///
/// ```
/// # use warpfold::{Call, Dispatch, Result, prelude::*};
/// /// Sums in 64 bits, and gives the greatest `i32` if that is less.
/// struct Saturating;
///
/// impl Dispatch for Saturating {
///     fn dispatch(&self, call: Call<'_>) -> Result<()> {
///         let Some(items) = call.source::<i32>().filter(|_| call.algorithm() == "sum") else { return call.proceed() };
///         let total = items.widen::<i64>().sum(call.gpu())?.get()?.clamp(i32::MIN.into(), i32::MAX.into());
///         let answer = Scalar::new(call.gpu(), total as i32)?;
///         call.answer(answer)
///     }
/// }
///
/// let gpu = warpfold_emulator::gpu().with_dispatch(std::sync::Arc::new(Saturating));
/// assert_eq!(DeviceVec::from_slice(&gpu, &[i32::MAX, 1])?.sum(&gpu)?.get()?, i32::MAX);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias = "execution_policy")]
pub trait Dispatch: Send + Sync + 'static {
    /// Ends in [`Call::proceed`] or [`Call::answer`], or fails.
    fn dispatch(&self, call: Call<'_>) -> Result<()>;
}

/// Who gets a `Gpu`'s calls.
#[derive(Clone)]
pub(super) enum Route {
    /// The wrapper of the first view that has one.
    ByViews,
    Wrapper(Arc<dyn Dispatch>),
    /// Nobody, since they come from within a wrapper.
    Direct,
}

/// One call of an algorithm.
pub struct Call<'a> {
    names: Names,
    gpu: &'a Gpu,
    inputs: Vec<Buffer<'a>>,
    outputs: Vec<Option<Buffer<'a>>>,
    /// An `Option` of what the algorithm returns.
    answer: &'a mut dyn Any,
    run: Run<'a>,
}

#[derive(Clone, Copy)]
struct Names {
    algorithm: &'static str,
    source: &'static str,
    returns: &'static str,
}

type Visit<'a> = &'a dyn Fn(&mut dyn FnMut(Buffer<'_>));
type Run<'a> = &'a mut dyn FnMut(&Gpu, &mut dyn Any) -> Result<()>;

impl<'a> Call<'a> {
    /// The method's name, such as `"select_into"`.
    pub fn algorithm(&self) -> &'static str {
        self.names.algorithm
    }

    /// The `Gpu` that it was called with, less any wrapper.
    pub fn gpu(&self) -> &'a Gpu {
        self.gpu
    }

    /// What it was called on, if that is a plain view of `T`s, with no adaptor.
    pub fn source<T: Item>(&self) -> Option<Slice<'a, T>> {
        self.input(0).filter(|_| self.names.source == type_name::<Slice<'_, T>>())
    }

    /// One of the views that it reads, under any adaptors, if it is one of `T`s.
    pub fn input<T: Item>(&self, index: usize) -> Option<Slice<'a, T>> {
        self.inputs.get(index)?.items()
    }

    /// Takes one of the views that it writes, if it is one of `T`s.
    pub fn output<T: Item>(&mut self, index: usize) -> Option<SliceMut<'a, T>> {
        let view = self.outputs.get_mut(index)?.take_if(|buffer| buffer.items::<T>().is_some())?.items::<T>()?;
        // SAFETY: the caller lent it exclusively, and no kernel gets both this and the caller's own.
        Some(unsafe { SliceMut::from_raw_parts(view.address(0), view.length(), view.owner()) })
    }

    /// Queues the algorithm as usual.
    pub fn proceed(self) -> Result<()> {
        (self.run)(self.gpu, self.answer)
    }

    /// Has the algorithm return this, which must be of the type that it returns, and queue nothing.
    pub fn answer<R: 'static>(self, answer: R) -> Result<()> {
        let Names { algorithm, returns, .. } = self.names;
        let wrong_type =
            || Error::InvalidArgument(format!("`{algorithm}` returns a `{returns}`, not a `{}`", type_name::<R>()));
        *self.answer.downcast_mut().ok_or_else(wrong_type)? = Some(answer);
        Ok(())
    }
}

impl Gpu {
    /// A clone whose algorithms go through `dispatch`.
    pub fn with_dispatch(&self, dispatch: Arc<dyn Dispatch>) -> Self {
        Self { route: Route::Wrapper(dispatch), ..self.clone() }
    }

    /// Runs a public algorithm on `source`, or hands it to a wrapper. `rest` holds its other views.
    #[inline(always)]
    pub(crate) fn call<S: Argument, A: Argument, R: 'static>(
        &self,
        algorithm: &'static str,
        source: S,
        rest: A,
        run: impl FnOnce(&Self, S, A) -> Result<R>,
    ) -> Result<R> {
        if cfg!(target_os = "cuda") {
            return run(self, source, rest);
        }
        let arguments = (source, rest);
        let wrapped = self.wrapper(&|visitor| arguments.visit(visitor));
        let names = Names { algorithm, source: type_name::<S>(), returns: type_name::<R>() };
        let (mut pending, mut answer) = (Some((run, arguments)), None::<R>);
        // SAFETY: the arguments' buffers are borrowed for all of this call.
        unsafe {
            self.route(wrapped, names, &mut answer, &mut |gpu, answer| {
                let ((run, (source, rest)), answer) =
                    pending.take().zip(answer.downcast_mut()).expect("a call proceeds once");
                run(gpu, source, rest).map(|result| *answer = Some(result))
            })?;
        }
        answer.ok_or_else(|| Error::InvalidArgument(format!("a wrapper neither ran nor answered `{algorithm}`")))
    }

    /// The wrapper that gets a call, if any, and the call's views, whose lifetime the caller must restore.
    #[inline(never)]
    fn wrapper(&self, visit: Visit<'_>) -> Option<(Arc<dyn Dispatch>, Vec<Buffer<'static>>)> {
        let mut wrapper = None;
        match &self.route {
            Route::ByViews => {
                visit(&mut |buffer| wrapper = wrapper.take().or_else(|| Memory::of(buffer.owner()).dispatch.clone()))
            }
            Route::Wrapper(dispatch) => wrapper = Some(dispatch.clone()),
            Route::Direct => {}
        }
        let (wrapper, mut views) = (wrapper?, Vec::new());
        // SAFETY: only `route` uses them.
        let detach = |buffer: Buffer<'_>| unsafe { core::mem::transmute::<Buffer<'_>, Buffer<'static>>(buffer) };
        visit(&mut |buffer| views.extend(buffer.is_view().then(|| detach(buffer))));
        Some((wrapper, views))
    }

    /// # Safety
    /// The views are valid until it returns.
    #[inline(never)]
    unsafe fn route(
        &self,
        wrapped: Option<(Arc<dyn Dispatch>, Vec<Buffer<'_>>)>,
        names: Names,
        answer: &mut dyn Any,
        run: Run<'_>,
    ) -> Result<()> {
        let Some((wrapper, views)) = wrapped else { return run(self, answer) };
        let (inputs, outputs): (_, Vec<_>) = views.into_iter().partition(|view| view.access() == Access::Read);
        let gpu = &Self { route: Route::Direct, ..self.clone() };
        wrapper.dispatch(Call { names, gpu, inputs, outputs: outputs.into_iter().map(Some).collect(), answer, run })
    }
}
